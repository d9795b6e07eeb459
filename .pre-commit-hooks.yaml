- id: sweepcast
  name: sweepcast
  description: Find what a commit's serving recipes newly get wrong, with the installed sweepcast if there is one
  # `rust` and `python` would compile this repository even where a binary is at hand.
  language: script
  entry: .github/hook/run.sh check --base HEAD
  files: \.(ya?ml|sh)$
  pass_filenames: false

- id: sweepcast-source
  name: sweepcast
  description: The same check, always built from this revision
  language: rust
  entry: sweepcast check --base HEAD
  files: \.(ya?ml|sh)$
  pass_filenames: false
