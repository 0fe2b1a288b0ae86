# The hooks run on every commit and check the whole repository: a ref breaks when its target, a file
# of any kind, is deleted or moved, and pre-commit lists no deleted files.
- id: agents-lsp
  name: agents-lsp
  description: Check the files that instruct coding agents.
  entry: agents-lsp check
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

# A hook of its own: its findings are warnings, so it has to be strict.
- id: agents-lsp-stale
  name: agents-lsp --since HEAD
  description: Check those files, and fail if this commit removes a path or a script that they still name.
  entry: agents-lsp check --since HEAD --allow-no-commit --strict
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: agents-lsp-fix
  name: agents-lsp --fix
  description: Apply the safe fixes to the files that instruct coding agents, and report what is left.
  entry: agents-lsp check --fix
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
