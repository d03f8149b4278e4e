#!/usr/bin/env bash
# Installs dpctl as a user would, from the archive in dist/ and from a clone of the last commit, and starts a project with each.
set -euo pipefail
cd "$(dirname "$0")/.."
source=$PWD

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "test-install.sh: $*" >&2
  exit 1
}

# says PATTERN COMMAND... requires a command to succeed, and a line of its output to match.
says() {
  local pattern=$1 output
  shift
  output=$("$@" 2>"$scratch/stderr") || fail "$* exited with $?:"$'\n'"$output"$'\n'"$(cat "$scratch/stderr")"
  grep -qE -- "$pattern" <<<"$output" || fail "$* did not print $pattern:"$'\n'"$output"
}

# first_steps BIN follows the README in an empty folder.
first_steps() (
  PATH=$1:$PATH
  [ "$(command -v dpctl)" = "$1/dpctl" ] || fail "there is no dpctl in $1"
  cd "$(mktemp -d "$scratch/project.XXXXXX")"
  says '^Wrote dpctl.hcl$' dpctl init
  says '"findings": \[\]' dpctl lint --format json
  says '^Applied [1-9]' dpctl apply --local --yes
  says '"changes": \[\]' dpctl plan --local --detailed-exitcode --format json
  says '[1-9][0-9]* passed' dpctl check --local
  dpctl docs --out site >/dev/null
  [ -s site/index.html ] || fail "dpctl docs wrote no site/index.html"
  grep -rq starter.daily_revenue site || fail "the site lacks the project's view"
)

archives=(dist/dpctl_*.tar.gz)
[ -f "${archives[0]}" ] || fail "there is no archive; run make dist"
name=$(basename "${archives[0]}" .tar.gz)
version=$(cut -d_ -f2 <<<"$name")
checksum=(shasum -a 256)
if command -v sha256sum >/dev/null; then
  checksum=(sha256sum)
fi
(cd dist && "${checksum[@]}" -c "$name.tar.gz.sha256" >/dev/null)
tar -C "$scratch" -xzf "${archives[0]}"
cd "$scratch/$name"

for file in LICENSE README.md docs/installing.md completions/{dpctl.bash,_dpctl,dpctl.fish} licences/go/LICENSE \
  licences/github.com/pganalyze/pg_query_go/v5/{LICENSE.POSTGRESQL,C-SOURCES.txt}; do
  [ -s "$file" ] || fail "the archive lacks $file"
done
# The binary's own list of modules, and git's of vendored licences, check what licences.sh found by other means.
modules=$(go version -m dpctl | awk '$1 == "dep" { print $2 }')
[ -n "$modules" ] || fail "the binary lists no modules"
for module in $modules; do
  says '^(UN)?LICEN|^COPYING' ls "licences/$module"
done
while read -r file; do
  cmp "$source/$file" "licences/vendored/$file"
done < <(git -C "$source" ls-files 'internal/site/*LICENSE*' 'internal/site/*LEGAL*')
says "^dpctl ${version//+/\\+}\$" ./dpctl version
says 'complete .* dpctl$' bash -c '. completions/dpctl.bash && complete -p dpctl'
first_steps "$PWD"
echo "ok  $name.tar.gz"

git -c advice.detachedHead=false clone -q "file://$source" "$scratch/clone"
cd "$scratch/clone"
GOBIN=$scratch/gobin go install -buildvcs=auto ./cmd/dpctl # the default, whatever GOFLAGS says
commit=$(git rev-parse HEAD)
cd "$scratch"
rm -rf clone # so that the binary cannot lean on its source
says "^commit $commit\$" gobin/dpctl version
first_steps "$scratch/gobin"
echo "ok  go install"
