# Builds the components together for each back end, on machines without a GPU. Only the summary has to
# be a required check.
name: Superbuild
on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  cpu:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Build with clang-tidy
        uses: ./.github/actions/build
        with:
          arch: cpu
          options: -DCMAKE_CXX_CLANG_TIDY=${{ vars.CLANG_TIDY || 'clang-tidy' }};--quiet
      - name: Test
        run: ctest --preset default --output-junit junit.xml

  compile:
    name: ${{ matrix.toolkit }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        include:
          - {toolkit: cuda, arch: sm_80 sm_90}
          - {toolkit: hip, arch: gfx90a gfx1030}
    steps:
      - uses: actions/checkout@v4
      - name: Build
        uses: ./.github/actions/build
        with:
          arch: ${{ matrix.arch }}
      - uses: actions/upload-artifact@v4
        with:
          name: programs-${{ matrix.toolkit }}
          path: |
            build/mul_mat/mul_mat_ops
            build/transport/transport_test
            build/transport/bandwidth
          if-no-files-found: error

  summary:
    needs: [cpu, compile]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - name: Report
        env:
          CPU: ${{ needs.cpu.result }}
          COMPILE: ${{ needs.compile.result }}
        run: |
          tee -a "$GITHUB_STEP_SUMMARY" <<END
          | Back end | Checks | Result |
          |---|---|---|
          | CPU | clang-tidy and CTest | $CPU |
          | CUDA and HIP | Compiled only | $COMPILE |
          END
          # A job that was skipped has not passed.
          [[ $CPU == success && $COMPILE == success ]]
