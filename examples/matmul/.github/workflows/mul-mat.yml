# Checks and times the kernel on each architecture. heddle.yml fails a leg that has become slower.
name: MUL_MAT
on:
  push:
  pull_request:
    paths: [device/**, mul_mat/**, CMakeLists.txt]

permissions:
  contents: read

concurrency:
  group: mul-mat-${{ github.head_ref || github.run_id }}
  cancel-in-progress: true

jobs:
  mul-mat:
    strategy:
      fail-fast: false
      matrix:
        # The variable ARCH replaces the list.
        arch: ${{ fromJSON(vars.ARCH && format('["{0}"]', vars.ARCH) || '["cpu", "sm_80", "sm_90", "gfx942", "gfx1201"]') }}
    runs-on: ${{ matrix.arch }}
    timeout-minutes: 15
    env:
      ODD_SHAPES: 1x1x1 16x16x16 15x17x33 37x53x129 130x1x257 1x70x5
      # The emulated GPU is far too slow for a real one's work.
      TIMED_SHAPES: ${{ matrix.arch == 'cpu' && '64x1x128 32x32x64 64x64x64' || '4096x1x4096 4096x64x4096 1024x1024x1024' }}
    steps:
      - uses: actions/checkout@v4
      - name: Build
        uses: ./.github/actions/build
        with:
          arch: ${{ matrix.arch }}
          options: -DMATMUL_COMPONENTS=mul_mat
      - name: Check against double precision
        id: check
        run: |
          mkdir results
          build/mul_mat/mul_mat_ops test $ODD_SHAPES $TIMED_SHAPES > results/test.jsonl
      - name: Time
        id: time
        run: build/mul_mat/mul_mat_ops perf $TIMED_SHAPES > results/perf.jsonl
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.check.outcome != 'skipped' }}
        with:
          name: mul-mat-${{ matrix.arch }}
          path: results
          if-no-files-found: error
