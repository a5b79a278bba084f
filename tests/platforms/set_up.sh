#!/usr/bin/env bash
# Installs the wheels in dist/wheels under build/platforms, each with a `run` that starts its Python.
# It needs Debian or Ubuntu on x86-64, micromamba and npm. `make platforms` runs it.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$PWD/build/platforms
pip=(.venv/bin/python -m pip --quiet --disable-pip-version-check)

command -v micromamba >/dev/null || { echo "Install micromamba, which fetches Python for Windows and ARM." >&2; exit 1; }
missing=()
command -v wine >/dev/null || missing+=(wine wine64)
command -v qemu-aarch64-static >/dev/null || missing+=(qemu-user-static)
.ci/install "${missing[@]}"

create() { # folder, conda's platform, further packages
    [ -f "$home/$1/run" ] || micromamba create -q -y -p "$home/$1" --platform "$2" -c conda-forge python=3.12 "${@:3}"
}

install() { # site-packages, wheel, pip's options. Markers are read for this machine, so some packages are named.
    "${pip[@]}" install --target "$home/$1" --python-version 3.12 --only-binary :all: --upgrade --no-compile \
        "${@:2}" backports.zstd colorama hypothesis jsonschema pytest
}

launcher() { # folder, command
    printf '#!/bin/sh\n%s "$@"\n' "$2" >"$home/$1/run"
    chmod +x "$home/$1/run"
}

create windows win-64
rm -f "$home/windows/DLLs/_wmi.pyd" # It calls a function that Wine 8 lacks.
# Later Typers import Pydantic, whose extension does not load under Wine 8. Nor does that of later jsonschemas.
install windows/Lib/site-packages dist/wheels/*win_amd64.whl --platform win_amd64 "typer<0.29" "jsonschema<4.18"
# Wine's own C runtime lacks what NumPy needs. Without mscoree and mshtml, it does not offer to download them.
[ -d "$home/wine" ] || WINEPREFIX=$home/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" winecfg -v win10
launcher windows "WINEPREFIX='$home/wine' WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n;mscoree,mshtml=' \
exec wine '$home/windows/python.exe'"

# With -0, sys.executable is the launcher, so that a test's own subprocesses are emulated too.
create arm linux-aarch64 sysroot_linux-aarch64 libstdcxx
install arm/lib/python3.12/site-packages dist/wheels/*manylinux*aarch64.whl \
    --platform manylinux_2_28_aarch64 --platform manylinux_2_17_aarch64 --platform manylinux2014_aarch64
launcher arm "exec qemu-aarch64-static -cpu cortex-a72 -L '$home/arm/aarch64-conda-linux-gnu/sysroot' \
-0 '$home/arm/run' '$home/arm/bin/python3.12'"

# Pyodide, under Node. These are not the page's files, which have no test tools.
mkdir -p "$home/pyodide"
cp web/package.json "$home/pyodide"
npm install --prefix "$home/pyodide" --no-package-lock --no-audit --no-fund --ignore-scripts --silent
# An older pip checks each package against its own Python, not against --python-version.
"${pip[@]}" install --ignore-requires-python --target "$home/pyodide/packages" --python-version 3.14 \
    --platform pyemscripten_2026_0_wasm32 --only-binary :all: --upgrade --no-compile \
    -r web/requirements.txt hypothesis jsonschema pytest
.venv/bin/python -m zipfile --extract dist/wheels/*wasm32.whl "$home/pyodide/packages"
launcher pyodide "exec node '$PWD/tests/platforms/pyodide.mjs' '$home/pyodide/node_modules/pyodide' '$home/pyodide/packages'"

# Nehalem has no AVX, so QEMU stops at the first such instruction.
.venv/bin/python -m venv --clear --without-pip "$home/linux"
"${pip[@]}" --python "$home/linux" install --no-compile dist/wheels/*manylinux*x86_64.whl hypothesis jsonschema pytest
launcher linux "exec '$home/linux/bin/python'"
mkdir -p "$home/nehalem"
launcher nehalem "exec qemu-x86_64-static -cpu Nehalem '$home/linux/bin/python'"
