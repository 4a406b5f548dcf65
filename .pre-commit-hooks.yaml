- id: passdown
  name: Passdown's rules
  description: Check what is staged against the rules that the team has taught its agents.
  entry: passdown check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
