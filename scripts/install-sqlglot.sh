#!/bin/sh
# Puts a Python with sqlglot, the peer of lint, in bin/python, unless DPCTL_BENCH_PYTHON names one.
set -eu

# The benchmark calls a function that is not part of sqlglot's stable interface.
version=28.10.1

[ -z "${DPCTL_BENCH_PYTHON:-}" ] || exit 0
! bin/python/bin/python -c "import sqlglot; assert sqlglot.__version__ == '$version'" 2>/dev/null || exit 0

echo "Installing sqlglot $version" >&2
rm -rf bin/python
if command -v micromamba >/dev/null; then
  micromamba create -q -y -p "$PWD/bin/python" -c conda-forge "sqlglot=$version"
else
  python3 -m venv bin/python
  bin/python/bin/pip install -q "sqlglot==$version"
fi
