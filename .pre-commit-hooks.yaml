- id: compounded-check
  name: compounded check
  description: Judge the staged changes by your rules on content and files.
  entry: compounded check --staged
  language: python
  pass_filenames: false
  always_run: true
