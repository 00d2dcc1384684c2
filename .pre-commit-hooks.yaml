- id: heddle-check
  name: heddle check
  description: Finds mistakes in GitHub Actions workflows, local actions and heddle's settings.
  entry: heddle check
  language: system
  files: (^\.github/(workflows/[^/]+|heddle)|(^|/)action)\.ya?ml$
  require_serial: true
