name: repoward
description: Run an agent as a separate user, with its git, gh and MCP calls guarded by a central repoward daemon
inputs:
  url:
    description: The gateway's URL, as the policy's gateway.url has it
    required: true
  principal:
    description: The principal in the policy that lists this repository and workflow
    required: true
  command:
    description: The agent, as a bash script. Put no expression with an event's text in it
    required: true
  env:
    description: Names of further variables that the agent gets, such as its model's key, separated by white space
    default: ""
  flags:
    description: Further flags of "repoward run", separated by white space
    default: ""
runs:
  using: composite
  steps:
    - name: Look for Go
      id: go
      shell: bash
      run: command -v go >/dev/null || echo missing=true >>"$GITHUB_OUTPUT"
    - if: steps.go.outputs.missing
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false
    - name: Install repoward
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install"
    - name: Run the agent
      shell: bash
      env:
        INPUT_URL: ${{ inputs.url }}
        INPUT_PRINCIPAL: ${{ inputs.principal }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_FLAGS: ${{ inputs.flags }}
      run: exec bash "$GITHUB_ACTION_PATH/action/run"
