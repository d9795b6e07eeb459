name: sweepcast
description: Warn when a pull request's serving recipes will run out of memory, pad badly or measure the wrong thing
inputs:
  path:
    description: A checkout, a master config, a recipe or a script
    default: .
  base:
    description: The revision to compare with. Empty checks every point
    default: ${{ github.event.pull_request.base.sha }}
  config:
    description: Only the entries with this key; * and ? are wildcards
    default: ""
  fail-on:
    description: The least severity that fails the step, error or warning
    default: error
  sarif-file:
    description: Where to write a SARIF log. Empty writes none
    default: ""
  binary:
    description: A sweepcast to run, as a path or a name on PATH. Empty downloads the release's, or builds one
    default: ""
  token:
    description: A token that can read the releases of the action's repository
    default: ${{ github.token }}
outputs:
  summary:
    description: The Markdown summary, for a comment
    value: ${{ steps.check.outputs.summary }}
runs:
  using: composite
  steps:
    - id: find
      name: Look for a built binary
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_BINARY: ${{ inputs.binary }}
        GH_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/find.sh"
    - id: source
      name: Identify the source
      if: steps.find.outputs.binary == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        hash=$(find Cargo.toml Cargo.lock build.rs src models data -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
    - id: cache
      if: steps.find.outputs.binary == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/sweepcast/bin
        key: sweepcast-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - name: Build
      if: steps.find.outputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Away from the pull request's files, whose cargo and rustup settings could run code.
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/sweepcast"
    - id: check
      name: Check
      shell: bash
      env:
        SWEEPCAST: ${{ steps.find.outputs.binary || format('{0}/sweepcast/bin/sweepcast', runner.temp) }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/check.sh"
