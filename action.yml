name: olmgraph
description: Check that a change to an OLM catalog strands, downgrades and loops no cluster.

inputs:
  catalog:
    description: The catalog's folder or file.
    default: catalog
  against:
    description: >-
      What is published: a folder, git:REV:PATH or docker://IMAGE. With auto, it is the
      catalog at the base of the pull request or merge group. With none, nothing is compared.
    default: auto
  strict:
    description: Fail on warnings too (true or false).
    default: "false"
  config:
    description: The file of settings, if it is not olmgraph.yaml in the working directory.
    default: ""
  sarif:
    description: Also write the findings to this file, as SARIF.
    default: ""
  artifact:
    description: Also draw the change as a page, and keep that as an artifact of this name.
    default: ""
  working-directory:
    description: The folder from which the paths above count.
    default: .
  setup-go:
    description: Install the Go that olmgraph is built with, which then stays on PATH (true or false).
    default: "true"

outputs:
  report:
    description: The path of the report in Markdown, which is also the job summary.
    value: ${{ steps.check.outputs.report }}
  page:
    description: The path of the page, if the input artifact is set.
    value: ${{ steps.check.outputs.page }}
  artifact-url:
    description: Where that page can be downloaded.
    value: ${{ steps.keep.outputs.artifact-url }}
  program:
    description: The path of the olmgraph that was built, for later steps.
    value: ${{ steps.check.outputs.program }}

runs:
  using: composite
  steps:
    - if: inputs.setup-go == 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_CATALOG: ${{ inputs.catalog }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_ARTIFACT: ${{ inputs.artifact }}
        BASE_SHA: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
    # The page matters most when the check has failed.
    - id: keep
      if: ${{ !cancelled() && steps.check.outputs.page != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.check.outputs.page }}
