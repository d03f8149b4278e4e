#!/bin/sh
# Installs Chromium for the tests of the site, unless it or Chrome is already where they look for one.
set -eu

for browser in "${DPCTL_TEST_CHROMIUM:-chromium}" chromium-browser google-chrome google-chrome-stable \
  "/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
  ! command -v "$browser" >/dev/null || exit 0
done

echo "Installing Chromium" >&2
if command -v apt-get >/dev/null; then
  as_root=
  [ "$(id -u)" -eq 0 ] || as_root=sudo
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
elif command -v brew >/dev/null; then
  brew install --cask google-chrome
else
  echo "Neither apt-get nor Homebrew is here. Install Chromium or Chrome, and put it on PATH or in DPCTL_TEST_CHROMIUM." >&2
  exit 1
fi
