# Copy to .github/workflows/sweepcast.yml, and replace OWNER and REF as ci.md says.
name: sweepcast

# Not pull_request_target: a fork's run gets no secrets and a token that only reads.
on: pull_request

permissions: {}

concurrency:
  group: sweepcast-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      summary: ${{ steps.sweepcast.outputs.summary }}
    steps:
      - uses: actions/checkout@v5
        with:
          # Annotations count the lines of the branch's own commit, not of its trial merge.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - id: sweepcast
        uses: OWNER/sweepcast@REF

  # Optional. It checks nothing out. A fork's pull request gets the annotations and the job summary only.
  comment:
    needs: check
    if: >-
      !cancelled() && needs.check.outputs.summary != ''
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - name: Write or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
          SUMMARY: ${{ needs.check.outputs.summary }}
        run: |
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- sweepcast -->"))) | .id'
          earlier=$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [[ -n $earlier ]]; then
            gh api --silent --method PATCH "$ISSUES/comments/$earlier" --raw-field body="$SUMMARY"
          elif [[ $SUMMARY != *"no new errors or warnings"*"0 added, 0 changed, 0 removed"* ]]; then
            gh api --silent "$ISSUES/$NUMBER/comments" --raw-field body="$SUMMARY"
          fi
