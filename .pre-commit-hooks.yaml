# For a project in a subfolder, give each hook args: [-C, FOLDER].
- id: dpctl-fmt
  name: dpctl fmt
  description: Lays out HCL in the standard way
  entry: dpctl fmt
  language: golang
  files: \.hcl$
  pass_filenames: false

# It always runs, since deleting a file can break a project too, and pre-commit does not count that as a change.
- id: dpctl-lint
  name: dpctl lint
  description: Finds mistakes in HCL and SQL, offline
  entry: dpctl lint
  language: golang
  always_run: true
  pass_filenames: false
