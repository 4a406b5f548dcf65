name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line endings as they were committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with:
          node-version: "24"

      - name: Install it as a user would, then run every hook and the MCP server
        env:
          PYTHON: ${{ env.pythonLocation }}/${{ runner.os == 'Windows' && 'python.exe' || 'bin/python' }}
        run: |
          pipx install --python "$PYTHON" .
          git init --quiet "$RUNNER_TEMP/a project"
          cd "$RUNNER_TEMP/a project"
          passdown init --harness claude --harness codex --harness gemini --harness opencode
          passdown note decision "Sign with RS256 → 日本語"
          passdown brief | grep "→ 日本語"
          passdown doctor
          passdown uninstall

      - name: Check
        if: runner.os == 'Linux'
        run: python scripts/dev.py check

      # The public data is not here. With CI empty, a test that lacks its data or program is skipped.
      - name: Test everything
        if: runner.os == 'Linux'
        run: CI='' python scripts/dev.py test

      # The other tests drive harnesses and servers through /proc, /bin/sh and signals.
      - name: Test what is portable
        if: runner.os != 'Linux'
        run: CI='' python scripts/dev.py test tests/base tests/brief tests/memory tests/search tests/mcp/test_tools.py -k 'not postgres'
