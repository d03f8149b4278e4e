#!/bin/sh
# Installs PostgreSQL 15 or later, unless a server is already where dpctl looks for one.
set -eu

for server in "${DPCTL_POSTGRES_BIN:-/nonexistent}/postgres" "$(command -v postgres || true)" \
  /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres \
  /opt/homebrew/opt/postgresql*/bin/postgres /usr/local/opt/postgresql*/bin/postgres; do
  [ -x "$server" ] || continue
  major=$("$server" --version | sed 's/^[^0-9]*\([0-9]*\).*/\1/')
  [ "$major" -lt 15 ] || exit 0
done

echo "Installing PostgreSQL" >&2
if command -v apt-get >/dev/null; then
  as_root=
  [ "$(id -u)" -eq 0 ] || as_root=sudo
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql
elif command -v brew >/dev/null; then
  brew install postgresql@17
else
  echo "Neither apt-get nor Homebrew is here. Install PostgreSQL 15 or later, and put it on PATH or in DPCTL_POSTGRES_BIN." >&2
  exit 1
fi
