name: Wheels
on: [push, pull_request]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make wheels
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: dist/wheels
  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest, macos-15-intel]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with:
          name: wheels
          path: dist/wheels
      - name: Install the wheel that suits this platform
        run: |
          python -m pip download --no-deps --no-index --find-links dist/wheels --dest build/wheel gumption
          python -m pip install build/wheel/*.whl hypothesis jsonschema pytest
      # The matrix stands in for the test that looks for a second Python. The tests that need Numba or ../shared skip.
      - run: >-
          CI=false python -m pytest -k "not second_version"
          tests/golden tests/core tests/expressions tests/movement tests/navigation tests/senses tests/timeline tests/world
  source:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install . hypothesis pytest
      - run: python -m pytest tests/golden -k "not second_version"
