#!/usr/bin/env bash
# Runs actionlint on this repository's workflows, and on those that dpctl init --github writes.
set -euo pipefail
cd "$(dirname "$0")/.."
source=$PWD
bin/actionlint

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for dialect in postgres bigquery; do
  git init -q -b main "$scratch/$dialect"
  cd "$scratch/$dialect"
  # With the action in the repository, actionlint checks it too, and the inputs that the workflows give it.
  mkdir .action
  cp "$source/action.yml" .action/
  "$source/bin/dpctl" init --github --dialect "$dialect" --action ./.action >/dev/null
  "$source/bin/dpctl" init --github --dialect "$dialect" 'data/eu [west]' >/dev/null
  "$source/bin/actionlint"
done
