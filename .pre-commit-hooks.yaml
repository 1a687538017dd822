- id: datalineage
  name: DataLineage review
  description: Stop a commit that breaks a downstream table, model or test.
  # In the entry rather than in args, which a user's own args would replace.
  entry: datalineage review --base HEAD --fail-on breaking
  language: python
  pass_filenames: false
  # pre-commit does not count a deleted file as a reason to run.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
