name: CI
on:
  push:
  pull_request:

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    strategy:
      fail-fast: false
      matrix:
        build-type: [Debug, Release]
        tile: [8, 32]
        exclude:
          - {build-type: Debug, tile: 32}
    # Each leg fills in one of these.
    outputs:
      Debug-8: ${{ steps.measure.outputs.Debug-8 }}
      Release-8: ${{ steps.measure.outputs.Release-8 }}
      Release-32: ${{ steps.measure.outputs.Release-32 }}
    steps:
      - uses: actions/checkout@v4
      - name: Build
        uses: ./.github/actions/build
        with:
          build-type: ${{ matrix.build-type }}
          tile: ${{ matrix.tile }}
      - name: Test
        run: ctest --test-dir build --output-on-failure --no-tests=error
      - name: Measure the error
        id: measure
        run: echo "${{ matrix.build-type }}-${{ matrix.tile }}=$(build/matmul_test)" >> "$GITHUB_OUTPUT"

  summary:
    needs: test
    if: always()
    runs-on: ubuntu-latest
    steps:
      - name: Report
        env:
          RESULT: ${{ needs.test.result }}
          ERRORS: ${{ toJSON(needs.test.outputs) }}
        run: |
          echo "Tests: $RESULT. The f16 product against double precision: $ERRORS" | tee -a "$GITHUB_STEP_SUMMARY"
          test "$RESULT" = success
