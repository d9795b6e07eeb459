#!/usr/bin/env bash
# Prints the version in Cargo.toml, where there may be no cargo.
set -euo pipefail

sed -n '/^version = /{s/^version = "\(.*\)".*/\1/p;q;}' "$(dirname "$0")/../Cargo.toml"
