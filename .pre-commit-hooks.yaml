- id: efm-check
  name: efm check
  description: Stop a commit that introduces what a hard rule in .memory/ forbids.
  entry: efm check --pre-commit
  language: python
  require_serial: true # one report, and code is seen to move between files
  always_run: true
  verbose: true # warnings and doubts do not fail the hook, and would otherwise stay hidden
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
