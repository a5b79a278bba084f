// Runs Python, and in it one `Playground` at a time. It answers each message in order, and plays ticks in between.

import { loadGumption } from "./runtime/gumption.mjs";

const FOLDER = "/playground";

let pyodide;
let module;
let playground;
let hidden = false;
let isLooping = false;

/** A copy that needs no freeing. */
function plain(value) {
  if (!(value instanceof pyodide.ffi.PyProxy)) return value;
  const copy = value.toJs({ dict_converter: Object.fromEntries });
  value.destroy();
  return copy;
}

const METHODS = {
  async load() {
    pyodide = await loadGumption({ onProgress: (progress) => postMessage({ progress }) });
    postMessage({ progress: { stage: "Importing the studio" } });
    module = pyodide.pyimport("gumption.inspector.playground");
    return module.demo_texts();
  },

  open(files, drafts) {
    playground?.destroy();
    playground = undefined;
    const given = [files, drafts].map((one) => pyodide.toPy(one));
    try {
      playground = module.Playground(FOLDER, ...given);
    } finally {
      for (const one of given) one.destroy();
    }
    return playground.state();
  },

  answer: (request) => playground.answer(request),
  write: (name, base, text) => playground.write(name, base, text),
  restart: (shown) => playground.restart(shown),
  download: (name) => playground.download(name),

  hide(isHidden) {
    hidden = isHidden;
  },
};

function play() {
  isLooping = !hidden;
  if (hidden) return;
  try {
    const seconds = playground.play();
    const state = plain(playground.state());
    if (state) postMessage({ state });
    setTimeout(play, seconds * 1000);
  } catch (error) {
    postMessage({ failure: reason(error) });
  }
}

/** Python's errors come without their traceback, which goes to the console. */
function reason(error) {
  console.error(error);
  const text = String(error.message ?? error);
  return text.split("\n").findLast((line) => line.includes(`${error.type}:`)) ?? error.type ?? text;
}

self.onmessage = async ({ data: { id, method, args } }) => {
  try {
    const result = plain(await METHODS[method](...args));
    postMessage({ id, result, state: plain(playground?.state()) });
  } catch (error) {
    postMessage({ failure: reason(error) });
  }
  if (playground && !isLooping) play();
};
