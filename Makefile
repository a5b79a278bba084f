# Each target sets up what it needs in .venv. ARGS goes to the tool: make demo ARGS="--ticks 100"
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
INSTALL := $(PIP) install --editable
BUILD := $(BIN)/python -m hatchling build --target wheel --directory
TARGETS := linux-x86_64 linux-arm64 windows-x86_64 macos-x86_64 macos-arm64 pyodide

# The clone, every wheel and the tests' own kernels share one cache.
export GUMPTION_CACHE ?= $(CURDIR)/build/kernels
unexport PYTHONPATH

.PHONY: demo test bench lint lint-page game web web-for-tests wheel wheels platforms

demo: .venv/.installed
	@$(BIN)/python -m gumption demo $(ARGS)

# Tests what ships: the wheel, in an environment of its own. .venv/bin/pytest tests the source instead.
test: build/test/.installed build/second/.installed web-for-tests
	$(PIP) --python build/test install --no-deps --force-reinstall build/wheel/*.whl
	[ ! -e build/second/bin/python ] || $(PIP) --python build/second install --no-deps --force-reinstall build/wheel/*.whl
	build/test/bin/python -m pytest -q -n auto --maxprocesses 4 $(ARGS)

wheel: .venv/.installed-dev
	rm -rf build/wheel
	$(BUILD) build/wheel

wheels: .venv/.installed-dev .venv/.installed-wheels
	command -v llvm-objdump >/dev/null || .ci/install llvm
	rm -rf dist/wheels
	for target in $(TARGETS); do GUMPTION_TARGET=$$target $(BUILD) dist/wheels || exit; done
	$(BIN)/python -m pytest -q tests/platforms/binaries.py

# The playground, as a folder for any static host. It needs npm.
web: .venv/.installed-dev
	rm -rf build/web-wheel
	GUMPTION_TARGET=pyodide $(BUILD) build/web-wheel
	$(BIN)/python web/build.py build/web-wheel/*.whl build/web

# Without npm, the tests of the playground skip. It follows the wheel, whose compiled kernels it starts from.
web-for-tests: | wheel
	! command -v npm >/dev/null || $(MAKE) --no-print-directory web

platforms: wheels
	tests/platforms/set_up.sh
	$(BIN)/python -m pytest -q -rP -n auto --maxprocesses 4 tests/platforms/emulated.py $(ARGS)

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The JavaScript, by the rules in biome.json. It needs npm.
lint-page:
	npx --yes @biomejs/biome@2.6.12 lint --error-on-warnings $(ARGS)

# In an environment of its own, because PyInstaller packs any optional import that it finds, such as Numba's SciPy.
game:
	$(PYTHON) -m venv build/venv
	build/venv/bin/python -m pip install --quiet --disable-pip-version-check . "pygame-ce>=2.5" "pyinstaller>=6"
	build/venv/bin/pyinstaller examples/07_stealth_game/main.py --name museum --noconfirm --specpath build \
		--add-data "$(CURDIR)/examples/07_stealth_game/data:data" --exclude-module PIL --exclude-module shapely $(ARGS)
	find dist/museum -name 'libpython*.so*' -type f -exec strip --strip-debug {} +
	build/venv/bin/python tests/shipping/start_frozen.py dist/museum

# pip is the last thing that venv writes, so a set-up that was cut short is done again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Gumption needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) ".[$*]"
	@touch $@ .venv/.installed

build/test/.installed: pyproject.toml | wheel
	$(BIN)/python -m venv --clear build/test
	$(PIP) --python build/test install "$$(echo build/wheel/*.whl)[dev]"
	@touch $@

# The golden checksums are also checked on another version of Python, where there is one.
build/second/.installed: pyproject.toml | wheel
	$(BIN)/python tests/golden/second_python.py build/wheel/*.whl
	@mkdir -p $(@D) && touch $@

# The oldest version of each dependency that pyproject.toml allows, with the newest of whatever those need.
# The oldest have no wheels for recent Pythons, so use 3.11.
FLOOR_TESTS := tests/api tests/cli tests/documents tests/golden tests/test_imports.py tests/navigation/test_building.py \
	tests/server/test_transports.py tests/server/test_guards.py tests/sweep/test_sweep_command.py tests/timeline/test_save_files.py
.PHONY: floors
floors:
	$(PYTHON) -m venv --clear build/floors
	build/floors/bin/python tests/shipping/floors.py > build/floors/floors.txt
	build/floors/bin/python -m pip install --quiet --disable-pip-version-check -r build/floors/floors.txt . \
		hypothesis jsonschema msgpack pytest
	build/floors/bin/python -m pytest -q $(FLOOR_TESTS) $(ARGS)
