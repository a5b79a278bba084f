// The page's end of the worker.

/** Gives `call(method, ...args)`, for the methods in worker.js. After a failure no call is answered. */
export function startPython({ onProgress, onState, onFailure }) {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  const waiting = new Map();
  let lastId = 0;

  function fail(reason) {
    worker.terminate();
    onFailure(reason);
  }

  worker.onerror = ({ message }) => fail(message ?? "A script of the Python runtime could not be loaded.");
  worker.onmessage = ({ data: { id, result, progress, state, failure } }) => {
    if (failure !== undefined) return fail(failure);
    if (progress) onProgress(progress);
    if (state) onState(state);
    waiting.get(id)?.(result);
    waiting.delete(id);
  };

  return (method, ...args) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      worker.postMessage({ id: lastId, method, args });
    });
}
