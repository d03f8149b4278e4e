#!/usr/bin/env bash
# Usage: licences.sh PACKAGE DIR
# Fills DIR with the licences and notices of all that is linked into a package of the module in the working directory.
set -euo pipefail
export LC_ALL=C
package=$1 out=$2

licences='(un)?licen[cs]e|copying'
notices="$licences|notice|patents|copyright|(.*[.])?legal"

shopt -s nocasematch

# is PATTERN FILE reports whether a file is named so, and is not source such as notice.go.
is() { [[ ${2##*/} =~ ^($1) && ! $2 =~ \.(go|c|h)$ && -f $2 ]]; }

# collect ROOT TO FILE... copies the notices among some files, each to its place below ROOT.
collect() {
  local root=$1 to=$2 file copy
  shift 2
  for file; do
    copy=$to/${file#"$root"/}
    if is "$notices" "$file" && [ ! -e "$copy" ]; then
      mkdir -p "${copy%/*}"
      cat "$file" >"$copy" # cp would keep the module cache's read-only mode
    fi
  done
}

has_licence() {
  local file
  for file in "$1"/*; do
    if is "$licences" "$file"; then return 0; fi
  done
  return 1
}

# A C library that a module bundles has its terms in comments, as protobuf-c and xxHash do in pg_query_go.
terms_in_c() {
  (cd "$1" && find . -type f -name '*.[ch]' | sort | tr '\n' '\0' | xargs -0 awk '
    /\/\*/ && !inside { inside = 1; comment = "" }
    inside { comment = comment $0 "\n" }
    inside && /\*\// {
      inside = 0
      if (comment ~ /Copyright/ && comment ~ /Redistribution|Permission (to|is)/ && !seen[comment]++) print FILENAME "\n" comment
    }')
}

mkdir -p "$out"
goroot=$(go env GOROOT)
[ -f "$goroot/LICENSE" ] || goroot=$(dirname "$goroot") # where Homebrew keeps it
[ -f "$goroot/LICENSE" ] || { echo "licences.sh: Go's own licence is not in $(go env GOROOT)" >&2; exit 1; }
collect "$goroot" "$out/go" "$goroot"/*

linked=$(go list -deps -f '{{with .Module}}{{.Main}}|{{.Path}}|{{.Version}}|{{.Dir}}|{{$.Dir}}|{{len $.CgoFiles}}{{end}}' "$package")
while IFS='|' read -r ours module _ root dir cgo; do
  if [ "$ours" = true ]; then
    # What we vendor and embed lies in or below one of our packages.
    find "$dir" -name testdata -prune -o -type f ! -name '*.go' -print | while read -r file; do
      collect "$root" "$out/vendored" "$file"
    done
    continue
  fi
  if ! has_licence "$root"; then
    echo "licences.sh: $module is linked in, and has no licence file" >&2
    exit 1
  fi
  if [ "$cgo" -gt 0 ]; then
    mkdir -p "$out/$module"
    terms_in_c "$dir" >>"$out/$module/C-SOURCES.txt"
  fi
  # A folder between a package and its module's root can hold other people's code, under their terms.
  while [ "${#dir}" -ge "${#root}" ]; do
    collect "$root" "$out/$module" "$dir"/[LlUuCcNnPp]*
    dir=${dir%/*}
  done
done <<<"$linked"

{
  echo "This program holds $(go env GOVERSION) and the modules below, unmodified. Each one's terms are in the folder of its name."
  echo "To get the source of any, run: go mod download -json MODULE@VERSION"
  echo
  awk -F'|' '$1 == "false" { print $2 "@" $3 }' <<<"$linked" | sort -u
} >"$out/MODULES.txt"
