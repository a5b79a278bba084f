name: Golden checksums
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checksums:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ".[dev]"
      # The matrix stands in for the test that looks for a second Python.
      - run: python -m pytest tests/golden -k "not second_version"
