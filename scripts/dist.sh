#!/usr/bin/env bash
# Writes the archive for this machine's platform, and its checksum, to dist/. Run it through make, which sets cgo's flags.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=${VERSION:-$(git describe --tags --match 'v*' --always --dirty 2>/dev/null || echo devel)}
if [[ ! $version =~ ^[0-9A-Za-z][0-9A-Za-z.+-]*$ ]]; then
  echo "dist.sh: the version '$version' cannot be part of a file's name; give one such as VERSION=v1.2.0" >&2
  exit 1
fi
name=dpctl_${version}_$(go env GOOS)_$(go env GOARCH)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/$name
mkdir -p "$stage/completions"

export CGO_ENABLED=1
scripts/licences.sh ./cmd/dpctl "$stage/licences"
go build -ldflags "-s -w -X main.stampedVersion=$version" -o "$stage/dpctl" ./cmd/dpctl
"$stage/dpctl" completion bash >"$stage/completions/dpctl.bash"
"$stage/dpctl" completion zsh >"$stage/completions/_dpctl"
"$stage/dpctl" completion fish >"$stage/completions/dpctl.fish"
cp -R LICENSE README.md docs "$stage/"

# Unpacked by root, the files would otherwise belong to whoever has the builder's user id.
owner=(--uid 0 --gid 0 --no-xattrs)
if tar --version | grep GNU >/dev/null; then
  owner=(--owner 0 --group 0 --sort name)
fi
checksum=(shasum -a 256)
if command -v sha256sum >/dev/null; then
  checksum=(sha256sum)
fi

rm -rf dist
mkdir dist
cd dist
COPYFILE_DISABLE=1 tar "${owner[@]}" --numeric-owner -C "$scratch" -czf "$name.tar.gz" "$name"
"${checksum[@]}" "$name.tar.gz" >"$name.tar.gz.sha256"
echo "dist/$name.tar.gz"
