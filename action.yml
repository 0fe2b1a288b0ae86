name: agents-lsp
description: Check the files that instruct coding agents, and show what a change does to the prompt.

inputs:
  paths:
    description: Report only on these files and folders, one a line.
    default: ""
  hosts:
    description: The agents to check for, set apart by spaces or commas. Detected if empty.
    default: ""
  strict:
    description: With `true`, warnings fail too.
    default: "false"
  baseline:
    description: A file from `agents-lsp check --write-baseline`. Its findings are not reported.
    default: ""
  since:
    description: A git revision. Warn of paths and scripts that were removed since then, and are still named.
    default: ""
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  diff-base:
    description: A git revision. What changed in the prompt since then goes into the job summary.
    default: ""
  diff-folder:
    description: The folder in which the agent starts, for the diff and the comparison.
    default: "."
  all-hosts:
    description: With `true`, the diff covers every agent in use at either revision, and not only one.
    default: "false"
  compare:
    description: With `true`, a table of which agent gets which file goes into the job summary.
    default: "false"
  working-directory:
    description: Where the repository is checked out. All other paths start here.
    default: "."

outputs:
  sarif-file:
    description: The absolute path of the SARIF file. Empty unless it was written.
    value: ${{ steps.check.outputs.sarif-file }}
  diff-file:
    description: The absolute path of the prompt diff, as Markdown. Empty unless it was written.
    value: ${{ steps.diff.outputs.diff-file }}
  compare-file:
    description: The absolute path of the comparison, as Markdown. Empty unless it was written.
    value: ${{ steps.compare.outputs.compare-file }}

# Inputs reach the scripts through the environment only, so that none is ever read as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install agents-lsp
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # -I keeps a `venv.py` or `pip.py` in the checkout from being run.
        environment="$RUNNER_TEMP/agents-lsp"
        "$PYTHON" -I -m venv "$environment"
        bin="$environment/bin"
        [[ -d $bin ]] || bin="$environment/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "program=$bin/agents-lsp" >> "$GITHUB_OUTPUT"

    - id: check
      name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        PATHS: ${{ inputs.paths }}
        HOSTS: ${{ inputs.hosts }}
        STRICT: ${{ inputs.strict }}
        BASELINE: ${{ inputs.baseline }}
        SINCE: ${{ inputs.since }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -o noglob
        arguments=()
        case $STRICT in
          true | True | TRUE) arguments+=(--strict) ;;
          false | False | FALSE | "") ;;
          *) echo "::error::The input strict must be true or false."; exit 2 ;;
        esac
        for host in ${HOSTS//,/ }; do arguments+=("--host=$host"); done
        [[ -z $BASELINE ]] || arguments+=("--baseline=$BASELINE")
        [[ -z $SINCE ]] || arguments+=("--since=$SINCE")
        named=()
        while read -r path; do [[ -z $path ]] || named+=("$path"); done <<< "${PATHS//$'\r'/}"
        arguments+=(-- "${named[@]:-.}")

        status=0
        "$PROGRAM" check --format=github "${arguments[@]}" || status=$?
        # After a failure the list may be short, and uploading it would close alerts that still hold.
        if [[ -n $SARIF_FILE && $status -le 1 ]]; then
          mkdir -p -- "$(dirname -- "$SARIF_FILE")"
          "$PROGRAM" check --format=sarif "${arguments[@]}" > "$SARIF_FILE" || [[ $? -eq 1 ]] || exit 2
          # Git Bash spells paths in a way that other actions cannot open, unless given -W.
          folder=$(cd -- "$(dirname -- "$SARIF_FILE")" && { pwd -W 2> /dev/null || pwd; })
          echo "sarif-file=$folder/$(basename -- "$SARIF_FILE")" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"

    - id: diff
      name: Compare the prompt
      if: ${{ !cancelled() && steps.install.outputs.program != '' && inputs.diff-base != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        HOSTS: ${{ inputs.hosts }}
        BASE: ${{ inputs.diff-base }}
        FOLDER: ${{ inputs.diff-folder }}
        ALL_HOSTS: ${{ inputs.all-hosts }}
      run: |
        set -o noglob
        arguments=(--format=markdown)
        case $ALL_HOSTS in
          true | True | TRUE) arguments+=(--all-hosts) ;;
          false | False | FALSE | "") for host in ${HOSTS//,/ }; do arguments+=("--host=$host"); break; done ;;
          *) echo "::error::The input all-hosts must be true or false."; exit 2 ;;
        esac
        file=$(mktemp "$RUNNER_TEMP/agents-lsp-diff.XXXXXX")
        "$PROGRAM" diff "${arguments[@]}" -- "$BASE" "$FOLDER" > "$file"
        cat "$file" >> "$GITHUB_STEP_SUMMARY"
        echo "diff-file=$file" >> "$GITHUB_OUTPUT"

    - id: compare
      name: Compare the agents
      if: ${{ !cancelled() && steps.install.outputs.program != '' && inputs.compare != 'false' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        HOSTS: ${{ inputs.hosts }}
        COMPARE: ${{ inputs.compare }}
        FOLDER: ${{ inputs.diff-folder }}
        DIFF_FILE: ${{ steps.diff.outputs.diff-file }}
      run: |
        set -o noglob
        case $COMPARE in
          true | True | TRUE) ;;
          false | False | FALSE | "") exit 0 ;;
          *) echo "::error::The input compare must be true or false."; exit 2 ;;
        esac
        arguments=(--format=markdown --repo-only)
        for host in ${HOSTS//,/ }; do arguments+=("--host=$host"); done
        file=$(mktemp "$RUNNER_TEMP/agents-lsp-compare.XXXXXX")
        "$PROGRAM" compare "${arguments[@]}" -- "$FOLDER" > "$file"
        cat "$file" >> "$GITHUB_STEP_SUMMARY"
        echo "compare-file=$file" >> "$GITHUB_OUTPUT"
        # The diff's file is the pull request comment, and GitHub limits its size.
        if [[ -n $DIFF_FILE && $(cat "$DIFF_FILE" "$file" | wc -c) -lt 65000 ]]; then
          { echo; cat "$file"; } >> "$DIFF_FILE"
        fi
