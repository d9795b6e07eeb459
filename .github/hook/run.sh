#!/usr/bin/env bash
# The pre-commit hook: runs the installed sweepcast if it has this revision's version, and else builds one, once.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
wanted="sweepcast $(bash "$root/.github/version.sh")"
declare -r root wanted built=$root/target/hook/bin/sweepcast

installed=$(sweepcast --version 2> /dev/null) || installed="no sweepcast"
if [[ $installed == "$wanted" ]]; then exec sweepcast "$@"; fi

if [[ ! -x $built ]]; then
  echo "This hook needs $wanted, and PATH has $installed." >&2
  if ! command -v cargo > /dev/null; then
    echo "Install that version or Rust, or use the hook sweepcast-source, which brings its own Rust." >&2
    exit 2
  fi
  echo "Building it from source." >&2
  # Away from the checked repository, whose cargo and rustup settings are not meant for this build.
  (cd "$root" && cargo install --quiet --locked --path . --root "$root/target/hook")
fi
exec "$built" "$@"
