name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.head_ref || github.run_id }}
  cancel-in-progress: true

jobs:
  # Each make target installs the packages that it lacks.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Tests
        run: make test WERROR=ON
      - name: Integration tests
        run: make test-integration WERROR=ON
      - name: Demo
        run: make demo
      - name: Tests under ASan and UBSan
        run: make sanitize WERROR=ON
      - name: Linters
        run: make lint WERROR=ON
      - name: Packages
        run: make package
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            build/heddle_*.deb
            build/heddle-*.tar.gz
          if-no-files-found: error

  unpack:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: ${{ runner.temp }}/packages
      - name: Check this workflow with the packaged program
        run: |
          tar -xf "$RUNNER_TEMP"/packages/heddle-*.tar.gz -C "$RUNNER_TEMP" --strip-components 1
          "$RUNNER_TEMP/bin/heddle" check --strict .github/workflows
