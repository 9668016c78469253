name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - name: Let Chromium start its sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # The reporter's own allocations, while it reads and lists a dump with stacks.
  allocations:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      # One dump for both sides, so that only the reporter differs.
      - name: Record a dump to read
        run: |
          .packaging/setup build
          make -j"$(nproc)"
          build/allocdiff run --stacks -o /tmp/sample.dump -- git log --stat -20 >/dev/null
      - id: allocdiff
        uses: ./.github/actions/allocdiff
        with:
          build: make -j"$(nproc)"
          command: build/allocdiff show /tmp/sample.dump
          runs: 3
          gate: allocs,bytes
          flags: --alloc-threshold 1
      - if: ${{ !cancelled() && steps.allocdiff.outputs.reports }}
        uses: actions/upload-artifact@v7
        with:
          name: allocdiff
          path: ${{ steps.allocdiff.outputs.reports }}
