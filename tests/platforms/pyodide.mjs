// Runs a script or `-m module` in Pyodide, as `python` would: node pyodide.mjs PYODIDE PACKAGES [arguments]

import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const [runtime, packages, ...argv] = process.argv.slice(2);
const root = dirname(dirname(dirname(fileURLToPath(import.meta.url))));
const { loadPyodide } = await import(pathToFileURL(join(runtime, "pyodide.mjs")));
const pyodide = await loadPyodide();

function mount(folder, at = folder) {
  pyodide.FS.mkdirTree(at);
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: realpathSync(folder) }, at);
}

mount(packages, pyodide.runPython("import site; site.getsitepackages()[0]"));
mount(root);
if (process.cwd() !== root) mount(process.cwd());
pyodide.FS.chdir(process.cwd());
process.exitCode = pyodide.runPython(`
import runpy, sys

def main(*argv):
    sys.dont_write_bytecode = False
    sys.argv = list(argv[argv[0] == "-m" :])
    try:
        (runpy.run_module if argv[0] == "-m" else runpy.run_path)(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        return int(stop.code or 0)
    finally:
        sys.stdout.flush()
    return 0

main`)(...argv);
