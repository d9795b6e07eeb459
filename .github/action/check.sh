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
  if [[ -n ${INPUT_SARIF_FILE:-} ]]; then
    "${check[@]}" --format=sarif > "$scratch/log.sarif" || (($? == 1))
    # A pull request could have put a link at that path.
    rm -f -- "$INPUT_SARIF_FILE"
    mv -- "$scratch/log.sarif" "$INPUT_SARIF_FILE"
  fi
fi

cat "$summary" >> "$GITHUB_STEP_SUMMARY"
# No line of the summary can be its own hash.
end=$(git hash-object --stdin < "$summary")
{
  echo "summary<<$end"
  cat "$summary"
  echo "$end"
} >> "$GITHUB_OUTPUT"
exit "$status"
