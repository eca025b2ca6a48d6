# After `pip install -e ".[dev]" && pre-commit install`. The tools come from that environment, so
# that they are those of .ci/run, and mypy sees the hosts' types.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^(boostmetrics/|pyproject\.toml$)
        pass_filenames: false
