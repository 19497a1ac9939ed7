name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    env:
      AGENTBOX_RELEASES_URL: ${{ github.server_url }}/${{ github.repository }}/releases
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the release notes come from the history
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          check-latest: true
          cache: false
      - run: go run ./scripts/generate -check
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
          HOMEBREW_TAP_TOKEN: ${{ secrets.HOMEBREW_TAP_TOKEN }}
      - name: Attach the install script, with this repository's address
        run: |
          sed "s|^default_releases_url=''|default_releases_url='$AGENTBOX_RELEASES_URL'|" scripts/install.sh >"$RUNNER_TEMP/install.sh"
          gh release upload "$GITHUB_REF_NAME" "$RUNNER_TEMP/install.sh"
        env:
          GH_TOKEN: ${{ github.token }}
