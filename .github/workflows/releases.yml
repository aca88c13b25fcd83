# Users pin their prover, so the contract suite runs on the releases that they have.
name: Releases

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash # with pipefail

jobs:
  lean:
    name: Lean ${{ matrix.release }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        release: [v4.9.0, v4.18.0, v4.27.0, v4.33.1, stable, nightly]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install --quiet -r requirements.lock -e .
      - name: Install Lean
        env:
          TOOLCHAIN: leanprover/lean4:${{ matrix.release }}
        run: |
          curl -fsSL --retry 3 https://raw.githubusercontent.com/leanprover/elan/master/elan-init.sh |
            sh -s -- -y --no-modify-path --default-toolchain "$TOOLCHAIN"
          echo "$HOME/.elan/bin" >> "$GITHUB_PATH"
          "$HOME/.elan/bin/lean" --version
      - run: .ci/contract lean

  isabelle:
    name: ${{ matrix.release }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        release: [Isabelle2025-1, Isabelle2025-2, Isabelle2026]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install --quiet -r requirements.lock -e .
      - name: Install Isabelle
        env:
          RELEASE: ${{ matrix.release }}
        run: |
          curl -fsSL --retry 3 -o "$RUNNER_TEMP/bundle.tar.gz" \
            "https://isabelle.in.tum.de/website-$RELEASE/dist/${RELEASE}_linux.tar.gz"
          tar -xzf "$RUNNER_TEMP/bundle.tar.gz" -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/$RELEASE/bin" >> "$GITHUB_PATH"
          "$RUNNER_TEMP/$RELEASE/bin/isabelle" build -b HOL
      - run: .ci/contract isabelle
