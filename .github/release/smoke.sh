#!/usr/bin/env bash
# Tries the sweepcast on PATH away from the source: its version, its catalog, its files, its figures and git.
set -euo pipefail

version=$(bash "$(dirname "$0")/../version.sh")
scratch=$(mktemp -d)
declare -r version scratch
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"
set -x

test "$(sweepcast --version)" = "sweepcast $version"

sweepcast plan --model qwen3-32b --gpu h200 --isl 1024 --osl 1024 --out sweep
sweepcast report sweep --out review
test -s review/report.html

git init -q sweep
git -C sweep add .
git -C sweep -c user.name=smoke -c user.email=smoke@example.invalid commit -qm Plan
sweepcast check sweep --base HEAD

# 70 billion parameters of two bytes each cannot fit in 80 GB.
declare -i status=0
sweepcast check --gpu h100 -- vllm serve meta-llama/Llama-3.3-70B-Instruct > findings || status=$?
test "$status" = 1
grep weights-do-not-fit findings
