# Rents a GPU for the sanitizers, tells Slack if they object, and gives it back whatever happens.
name: Sanitize
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      plant-overrun:
        description: Make the kernel write past the end of its output, to prove that this is found
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  start:
    runs-on: ubuntu-latest
    outputs:
      label: ${{ steps.instance.outputs.label }}
    steps:
      - id: instance
        uses: zama-ai/slab-github-runner@v1
        with:
          mode: start
          backend: ${{ vars.PROVIDER || 'cloud' }}
          profile: ${{ vars.PROFILE || 'single-h100' }}

  sanitize:
    needs: start
    runs-on: ${{ needs.start.outputs.label }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build
        uses: ./.github/actions/build
        with:
          arch: ${{ vars.ARCH }}
          options: -DMATMUL_PLANT_OVERRUN=${{ inputs.plant-overrun && 'ON' || 'OFF' }}
      - name: Run the sanitizers
        run: ctest --preset sanitizers --output-junit junit.xml

  stop:
    needs: [start, sanitize]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: zama-ai/slab-github-runner@v1
        with:
          mode: stop
          label: ${{ needs.start.outputs.label }}

  notify:
    needs: [start, sanitize, stop]
    if: failure()
    runs-on: ubuntu-latest
    steps:
      - uses: rtCamp/action-slack-notify@v2
        env:
          SLACK_WEBHOOK: ${{ secrets.SLACK_WEBHOOK }}
          SLACK_COLOR: failure
          SLACK_MESSAGE: >-
            Starting the instance: ${{ needs.start.result }}.
            The sanitizers: ${{ needs.sanitize.result }}.
            Stopping the instance: ${{ needs.stop.result }}.
