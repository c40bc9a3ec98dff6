name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        target: [test, chaos SEED=1, demo, lint, verify, vulncheck, release, e2e]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The end-to-end suite builds the released commit too.
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make ${{ matrix.target }}
