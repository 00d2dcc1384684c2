name: Kernels
on:
  push:
    branches: [main, 'release/**']
  pull_request:
    types: [opened, synchronize, reopened, labeled]
    paths: ['kernels/**', 'cmake/**', '!**.md']
  schedule:
    - cron: '30 2 * * 1-5'
  workflow_dispatch:
    inputs:
      suite:
        description: Which tests to run
        type: choice
        options: [smoke, full]
        default: smoke
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
env:
  CCACHE_COMPILERCHECK: content
  SUITE: ${{ inputs.suite || 'smoke' }}
jobs:
  start:
    if: github.event_name != 'pull_request' || contains(github.event.pull_request.labels.*.name, 'gpu')
    runs-on: ubuntu-latest
    outputs:
      label: ${{ steps.instance.outputs.label }}
      id: ${{ steps.instance.outputs.ec2-instance-id }}
    steps:
      - id: instance
        uses: machulav/ec2-github-runner@v2
        with:
          mode: start
          github-token: ${{ secrets.RUNNER_TOKEN }}
          ec2-instance-type: g6.xlarge
  test:
    name: Test ${{ matrix.arch }} with CUDA ${{ matrix.cuda }}
    needs: start
    runs-on: ${{ needs.start.outputs.label }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        arch: [80, 89, 90]
        cuda: ['12.8', '13.0']
        include:
          - {arch: 90, cuda: '13.0', sanitize: true}
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: recursive
          persist-credentials: false
      - name: Show the machine
        run: |
          nvidia-smi
          lscpu | grep 'Model name'
          df -h .
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ runner.os }}-${{ matrix.cuda }}-${{ hashFiles('cmake/**', 'CMakeLists.txt') }}
      - name: Configure
        env:
          CUDA_HOME: /usr/local/cuda-${{ matrix.cuda }}
        run: |
          echo "$CUDA_HOME/bin" >> "$GITHUB_PATH"
          cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
            -DCMAKE_CUDA_ARCHITECTURES=${{ matrix.arch }} -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
      - name: Build
        run: cmake --build build
      - name: Test
        id: test
        run: ctest --test-dir build --label-regex "$SUITE" --output-on-failure --output-junit junit.xml
      - name: Check memory
        if: matrix.sanitize && steps.test.outcome == 'success'
        run: |
          for tool in memcheck racecheck initcheck; do
            compute-sanitizer --tool "$tool" --error-exitcode 1 build/kernel_tests
          done
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.arch }}-${{ matrix.cuda }}
          path: build/junit.xml
  stop:
    needs: [start, test]
    if: always() && needs.start.result != 'skipped'
    runs-on: ubuntu-latest
    steps:
      - uses: machulav/ec2-github-runner@v2
        with:
          mode: stop
          github-token: ${{ secrets.RUNNER_TOKEN }}
          label: ${{ needs.start.outputs.label }}
          ec2-instance-id: ${{ needs.start.outputs.id }}
