# Copies between host, pinned and device memory. A pull request gets a GPU only with the label "gpu".
name: Transport
on:
  push:
    paths: [device/**, transport/**]
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, labeled]
  merge_group:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: transport-${{ github.ref }}
  cancel-in-progress: true

jobs:
  transport:
    if: >-
      github.event_name != 'pull_request' ||
      (!github.event.pull_request.draft && contains(github.event.pull_request.labels.*.name, 'gpu'))
    runs-on: ${{ vars.ARCH || 'gpu' }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Build
        uses: ./.github/actions/build
        with:
          arch: ${{ vars.ARCH }}
          options: -DMATMUL_COMPONENTS=transport
      - name: Test
        id: test
        run: ctest --preset default --output-junit junit.xml
      - name: Measure the bandwidth
        id: bandwidth
        run: build/transport/bandwidth
