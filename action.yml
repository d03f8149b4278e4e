name: dpctl
description: Builds dpctl from this action's own source, and runs it

inputs:
  args:
    description: The command and its flags, such as "plan --comment". They are split at white space, and no shell reads them.
    required: true
  directory:
    description: The project's folder
    default: .
  github-token:
    description: The token for --comment
    default: ${{ github.token }}

outputs:
  path:
    description: The dpctl binary, for later steps
    value: ${{ steps.source.outputs.binary }}

runs:
  using: composite
  steps:
    # hashFiles sees only the workspace, and an action's source is outside it.
    - name: Identify the source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$({
          uname -sm
          cat /etc/os-release 2>/dev/null || true
          find . -type f -not -path './.git/*' -print0 | LC_ALL=C sort -z | xargs -0 git hash-object --no-filters --
        } | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
        echo "binary=$RUNNER_TEMP/dpctl-$digest/dpctl" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.source.outputs.binary }}
        key: dpctl-${{ steps.source.outputs.digest }}

    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build dpctl
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        BINARY: ${{ steps.source.outputs.binary }}
        GOFLAGS: -buildvcs=false
        GOWORK: "off"
      run: make -C "$GITHUB_ACTION_PATH" build BINARY="$BINARY"

    # Saved now, because the cache's own last step is skipped when a plan has findings.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.source.outputs.binary }}
        key: dpctl-${{ steps.source.outputs.digest }}

    - name: Run dpctl
      shell: bash
      env:
        BINARY: ${{ steps.source.outputs.binary }}
        ARGS: ${{ inputs.args }}
        DIRECTORY: ${{ inputs.directory }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      # With exec, the signal of a cancelled job reaches dpctl, which then says what is left to do.
      run: |
        read -r -d '' -a words <<<"$ARGS" || true
        exec "$BINARY" --directory="$DIRECTORY" "${words[@]}"
