#!/usr/bin/env bash
# The action's last step: annotations in the log, a job summary and, if asked for, a SARIF file.
set -euo pipefail

declare -r path=${INPUT_PATH:-.}
declare -a check=("$SWEEPCAST" check "--fail-on=${INPUT_FAIL_ON:-error}")
if [[ -n ${INPUT_BASE:-} ]]; then check+=("--base=$INPUT_BASE"); fi
if [[ -n ${INPUT_CONFIG:-} ]]; then check+=("--config=$INPUT_CONFIG"); fi
if [[ $path == -* ]]; then check+=("./$path"); else check+=("$path"); fi

scratch=$(mktemp -d "$RUNNER_TEMP/sweepcast.XXXXXX")
declare -r scratch summary=$scratch/summary.md

declare -i status=0
"${check[@]}" --format=github 2> "$scratch/errors" || status=$?
cat "$scratch/errors" >&2

if ((status > 1)); then
  # Indented, the message is a code block that nothing in it can end.
  printf '<!-- sweepcast -->\n### sweepcast could not run\n\n' > "$summary"
  head -n 20 "$scratch/errors" | cut -c 1-2000 | sed 's/^/    /' >> "$summary"
else
  "${check[@]}" --format=markdown > "$summary" || (($? == 1))
fi

cat "$summary" >> "$GITHUB_STEP_SUMMARY"
# No line of the summary can be its own hash.
end=$(git hash-object --stdin < "$summary")
{
  echo "summary<<$end"
  cat "$summary"
  echo "$end"
} >> "$GITHUB_OUTPUT"

write_sarif() {
  local -r file=${1#"$PWD"/}
  # A pull request could have put a link at that path, or in place of one of its folders.
  local folder=$file
  while [[ $file != /* && $folder == */* ]]; do
    folder=${folder%/*}
    if [[ -L $folder ]]; then
      echo "a folder of the SARIF file is a link" >&2
      return 1
    fi
  done
  "${check[@]}" --format=sarif > "$scratch/log.sarif" || (($? == 1)) || return
  mkdir -p -- "$(dirname -- "$file")" && rm -f -- "$file" && mv -- "$scratch/log.sarif" "$file"
}

# Last, so that its failure costs neither the summary nor the outputs.
if ((status < 2)) && [[ -n ${INPUT_SARIF_FILE:-} ]] && ! write_sarif "$INPUT_SARIF_FILE"; then
  echo "::error title=sweepcast::The SARIF file could not be written."
  exit 2
fi
exit "$status"
