name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write # For the release and its files.
      packages: write # For the image and the chart.
      id-token: write # For cosign, which signs as this workflow.
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - run: make vulncheck test
      - run: make publish REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" GITHUB_OWNER="$GITHUB_REPOSITORY_OWNER"
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
