#!/usr/bin/env bash
# The action's first step. Sets the output `binary` to a built sweepcast, or leaves it unset to have one built.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
version=$(bash "$root/.github/version.sh")
declare -r root version tag=v$version repository=${ACTION_REPOSITORY:-}

use() {
  echo "Using $("$1" --version), at $1"
  echo "binary=$1" >> "$GITHUB_OUTPUT"
  exit 0
}

build() {
  echo "$1, so sweepcast is built from source."
  exit 0
}

if [[ -n ${INPUT_BINARY:-} ]]; then
  if ! named=$(type -P -- "$INPUT_BINARY"); then
    echo "::error title=sweepcast::The input \`binary\` names no program."
    exit 2
  fi
  use "$named"
fi

# A commit or a branch may differ from the release of its version. Inside another action, the runner can report
# that one's repository and ref, so the folder that it unpacked this action in must agree.
if [[ ${ACTION_REF:-} != "$tag" || $root != */"$repository/$tag" ]]; then
  build "The action was not called by its release's tag, $tag"
fi

declare program=sweepcast
case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc program=sweepcast.exe ;;
  *) build "No binary is released for $RUNNER_OS on $RUNNER_ARCH" ;;
esac
declare -r archive=sweepcast-$target.tar.gz

cd "$(mktemp -d "$RUNNER_TEMP/sweepcast.XXXXXX")"
gh release download "$tag" --repo "$GITHUB_SERVER_URL/$repository" --pattern "$archive" --pattern SHA256SUMS || true
if [[ ! -f $archive || ! -f SHA256SUMS ]]; then
  build "::warning title=sweepcast::$archive and SHA256SUMS could not be downloaded from the release $tag"
fi

# Not every runner has sha256sum.
sum=$(openssl dgst -sha256 -r "$archive")
if ! grep -qxF "${sum%% *}  $archive" SHA256SUMS; then
  build "::warning title=sweepcast::$archive does not match its checksum"
fi

tar -xzf "$archive" "$program"
if [[ $("./$program" --version) != "sweepcast $version" ]]; then
  build "::warning title=sweepcast::The released binary does not run here as version $version"
fi
use "$PWD/$program"
