# A job with gpu-steps builds without a GPU, and takes its turn at one afterwards.
jobs:
  mul-mat:
    gpu-steps: [check, time]
    fail-on: [test, regression, missing]
  transport:
    gpu-steps: [test, bandwidth]
    results: [build/junit.xml]
    fail-on: [test]
  sanitize:
    fail-on: [sanitizer, test]
  cpu:
    results: [build/junit.xml]
    fail-on: [test]
  torch:
    gpu-steps: [test]
    fail-on: [test]
