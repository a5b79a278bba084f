// Adds bytecode to a folder of packages, so that a page need not compile them at each load.
// Only Pyodide's own Python can write it: node precompile.mjs PYODIDE_FOLDER PACKAGES_FOLDER

import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [runtime, packages] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(runtime, "pyodide.mjs")));
const pyodide = await loadPyodide();
const sitePackages = pyodide.runPython("import site; site.getsitepackages()[0]");
pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: packages }, sitePackages);
// Most of NumPy is never imported. Unpacking changes each file's time, so the bytecode must not be checked by it.
pyodide.runPython(`
import pathlib, py_compile, sys
import gumption, ruamel.yaml

folder = pathlib.Path(site.getsitepackages()[0])
imported = {pathlib.Path(getattr(module, "__file__", None) or "") for module in list(sys.modules.values())}
for file in folder.rglob("*.py"):
    if file in imported or file.is_relative_to(folder / "gumption"):
        py_compile.compile(str(file), doraise=True, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
`);
