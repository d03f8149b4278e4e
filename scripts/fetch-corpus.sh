#!/bin/sh
# fetch-corpus.sh URL COMMIT FOLDER checks out one commit of some public SQL, for the benchmarks to read.
set -eu

[ ! -d "$3" ] || exit 0
# A fetch that fails must not leave what looks like a checkout.
rm -rf "$3.partial"
git init -q "$3.partial"
git -C "$3.partial" fetch -q --depth 1 "$1" "$2"
git -C "$3.partial" checkout -q FETCH_HEAD
mv "$3.partial" "$3"
