// Starts Pyodide with Gumption installed, from the files beside this one. It works in a page, a worker or Node.

import { loadPyodide } from "./pyodide.mjs";
import { PACKAGES, SIZES } from "./contents.mjs";

const here = new URL(".", import.meta.url);

async function download(name, received) {
  const response = await fetch(new URL(name, here));
  if (!response.ok) throw new Error(`${name} could not be loaded: the server answered ${response.status}.`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      received(chunk.length);
      stream.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter)).blob();
}

/**
 * Gives the Pyodide object. `onProgress({ stage, loaded, total })` is told the name of each stage, and the bytes
 * that have been downloaded. Other options go to `loadPyodide`.
 */
export async function loadGumption({ onProgress = () => {}, ...options } = {}) {
  const total = Object.values(SIZES).reduce((sum, size) => sum + size);
  let loaded = 0;
  const report = (stage) => onProgress({ stage, loaded: Math.min(loaded, total), total });
  const received = (count) => {
    loaded += count;
    report("Downloading");
  };
  // Pyodide tells nothing of its own downloads, so they are made here first, and it finds them in the cache.
  const names = Object.keys(SIZES);
  const blobs = await Promise.all(names.map((name) => download(name, received)));
  report("Starting Python");
  const pyodide = await loadPyodide({ indexURL: here.href, ...options });
  report("Importing Gumption");
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  pyodide.unpackArchive(await blobs[names.indexOf(PACKAGES)].arrayBuffer(), "zip", { extractDir });
  pyodide.runPython("import gumption");
  return pyodide;
}
