name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    name: Pulumi ${{ matrix.pulumi }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        pulumi: ["3.125.0", latest]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Without a command, it only puts the official release on PATH, before the one that the runner comes with.
      - uses: pulumi/actions@v6
        with:
          pulumi-version: ${{ matrix.pulumi }}
      - run: .ci/run
        env:
          ENTRA_SLOW_TESTS: "yes"

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.15
            3.11
      - run: make check-install NEWEST_PYTHON=python3.15
