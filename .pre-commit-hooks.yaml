# A catalog is checked as a whole, so the hook takes no file names. It always
# runs, as pre-commit would otherwise pass over a commit that only deletes files.
- id: olmgraph-validate
  name: olmgraph validate
  description: Check that an OLM catalog strands, downgrades and loops no cluster.
  language: golang
  entry: olmgraph validate
  args: [catalog]
  pass_filenames: false
  always_run: true
