# Both read the whole repository: deleting a test opens a gap in a spec that did not change.
- id: specproof-check
  name: specproof check
  description: Every acceptance criterion has a test or a waiver.
  entry: specproof check --stage links
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: specproof-lint
  name: specproof lint
  description: The specs are sound and checkable.
  entry: specproof lint
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
