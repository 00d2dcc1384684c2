# Builds the PyTorch extension and compares it with torch.matmul. The variable PYTHON names a Python
# that has PyTorch.
name: PyTorch
on:
  pull_request:
    paths: [device/**, mul_mat/**, torch/**]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: torch-${{ github.ref }}
  cancel-in-progress: true

jobs:
  torch:
    runs-on: ${{ vars.ARCH || 'gpu' }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Build
        uses: ./.github/actions/build
        with:
          arch: ${{ vars.ARCH }}
          options: |
            -DMATMUL_COMPONENTS=mul_mat;torch
            ${{ vars.PYTHON && format('-DPython_EXECUTABLE={0}', vars.PYTHON) || '' }}
      - name: Compare with torch.matmul
        id: test
        run: ctest --preset default --output-junit junit.xml --verbose --tests-regex torch
