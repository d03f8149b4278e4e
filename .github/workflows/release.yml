name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  # The PostgreSQL parser is C, so each platform builds its own archive.
  build:
    strategy:
      matrix:
        include:
          # A binary needs about the glibc that it was linked with, and the runners' is too new for most servers.
          - { runner: ubuntu-24.04, container: "buildpack-deps:bookworm" }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:bookworm" }
          - { runner: macos-15, container: "" }
          - { runner: macos-15-intel, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    env:
      VERSION: ${{ github.ref_name }}
      # Not in dist.sh, because it shares no compiled package with any other build.
      GOFLAGS: -trimpath
      # The Makefile has the parser call the system's strchrnul, which came with this version.
      MACOSX_DEPLOYMENT_TARGET: "15.4"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # With no cache, nothing that another run wrote can reach a release.
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false
      - name: Trust the checkout, which a container's user does not own
        if: runner.os == 'Linux'
        run: |
          git config --global --add safe.directory "$PWD"
          git config --global --add safe.directory "$PWD/.git"
      - run: make test-install
      - name: Hold the binary to the glibc that the manual names
        if: runner.os == 'Linux'
        run: |
          tar -C "$RUNNER_TEMP" --strip-components 1 -xzf dist/*.tar.gz
          needed=$(objdump -T "$RUNNER_TEMP/dpctl" | grep -oE 'GLIBC_2\.[0-9]+' | cut -d. -f2 | sort -n | tail -n 1)
          echo "It needs glibc 2.$needed"
          [ "$needed" -le 34 ]
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error
          retention-days: 7

  # The only job that may write runs none of the repository's code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sha256sum -c ./*.sha256
          gh release create "$TAG" --verify-tag --generate-notes --prerelease="$PRERELEASE" ./dpctl_*
