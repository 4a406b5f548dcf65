name: Passdown
description: Check a pull request against the rules that the team has taught its agents.
inputs:
  base:
    description: The branch that the change would be merged into.
    default: ${{ github.base_ref || github.event.repository.default_branch }}
  sarif:
    description: A file to write the findings to as SARIF too.
    default: ""
runs:
  using: composite
  steps:
    - name: Install Passdown
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/passdown"
        "$RUNNER_TEMP/passdown/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Fetch the base
      shell: bash
      env:
        BASE: ${{ inputs.base }}
      run: |
        depth=()
        [[ $(git rev-parse --is-shallow-repository) == true ]] && depth=(--depth=1)
        git fetch --quiet --no-tags "${depth[@]}" origin "+refs/heads/$BASE:refs/remotes/origin/$BASE"
    - name: Check the change
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        SARIF: ${{ inputs.sarif }}
      run: |
        check=("$RUNNER_TEMP/passdown/bin/passdown" check --base "origin/$BASE")
        status=0
        "${check[@]}" --format github || status=$?
        if [[ $SARIF && $status -le 1 ]]; then
          "${check[@]}" --format sarif >"$RUNNER_TEMP/passdown.sarif" || [[ $? == 1 ]]
          mv "$RUNNER_TEMP/passdown.sarif" "$SARIF"
        fi
        exit $status
