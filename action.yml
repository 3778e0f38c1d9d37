name: specproof
description: Run the tests, gate on the acceptance criteria, and review the change for weakened tests.
inputs:
  arguments:
    description: Arguments of `specproof run`, separated by whitespace. Quotes have no meaning.
    default: ""
  working-directory:
    description: The project's directory.
    default: "."
  base:
    description: The ref that `specproof review` compares with. Empty skips the review.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || github.event.merge_group.base_sha }}
outputs:
  matrix:
    description: The path of the traceability matrix, an HTML file.
    value: ${{ steps.matrix.outputs.path }}
runs:
  using: composite
  steps:
    # The job's own Python, which its tests use, stays first on PATH.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.15"
        update-environment: false
    - id: install
      name: Install specproof
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        environment="$RUNNER_TEMP/specproof-environment"
        scripts="$environment/bin"
        if [ "$RUNNER_OS" = Windows ]; then scripts="$environment/Scripts"; fi
        "$PYTHON" -m venv "$environment"
        "$scripts/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "program=$scripts/specproof" >> "$GITHUB_OUTPUT"
    - id: run
      name: Run the tests and the gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SPECPROOF: ${{ steps.install.outputs.program }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -r -d '' -a arguments <<< "$ARGUMENTS" || true
        summary="$RUNNER_TEMP/specproof-run.md"
        echo "specproof run gave no verdict. See the log." > "$summary"
        trap 'cat "$summary" >> "$GITHUB_STEP_SUMMARY"' EXIT
        "$SPECPROOF" run --format github -o - -o "$summary" "${arguments[@]}"
    - id: review
      name: Review the change
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.base != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SPECPROOF: ${{ steps.install.outputs.program }}
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        summary="$RUNNER_TEMP/specproof-review.md"
        echo "specproof review gave no verdict. See the log." > "$summary"
        trap 'cat "$summary" >> "$GITHUB_STEP_SUMMARY"' EXIT
        options=(--base "$BASE" --format github -o - -o "$summary")
        # With arguments, the run may be partial or red, and its results do not judge the change.
        if [ -z "$ARGUMENTS" ] && [ -f .specproof/run/manifest.json ]; then
          options+=(--junit .specproof/run)
        fi
        "$SPECPROOF" review "${options[@]}"
    - id: matrix
      name: Write the matrix
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SPECPROOF: ${{ steps.install.outputs.program }}
      run: |
        [ -f .specproof/run/manifest.json ] || exit 0
        page="$RUNNER_TEMP/matrix.html"
        "$SPECPROOF" report --junit .specproof/run -o "$page" \
          -o - --format markdown --max-bytes 1000000 >> "$GITHUB_STEP_SUMMARY"
        echo "path=$page" >> "$GITHUB_OUTPUT"
