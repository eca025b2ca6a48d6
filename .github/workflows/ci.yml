name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 5 * * 1" # The hosts' new releases can break us with no commit of ours.

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # .ci/run installs from this clone's git URL.
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.11
            3.13
          cache: pip
          cache-dependency-path: pyproject.toml
      - uses: actions/setup-java@v5 # For Spark.
        with:
          distribution: temurin
          java-version: "17"
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: site-and-coverage
          path: |
            build/site
            build/coverage
