- id: sweepcast
  name: sweepcast
  description: Find what a commit's serving recipes newly get wrong
  language: rust
  entry: sweepcast check --base HEAD
  files: \.(ya?ml|sh)$
  pass_filenames: false
