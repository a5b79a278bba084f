// JSON-RPC over a transport, which is connected again for as long as the page is open.

const RETRY_MS = 1000;
const SILENT_MS = 4000;
const UNAUTHORIZED = -32001;

export class RpcError extends Error {
  constructor({ code, message, data }) {
    super(message);
    Object.assign(this, { code, data });
  }
}

export class Disconnected extends Error {
  constructor() {
    super("The inspector is not connected.");
  }
}

/** The usual transport. Any other also gives `send(text)` and `close()`, and calls `opened` only after it has returned. */
function openSocket({ opened, received, closed }) {
  const socket = new WebSocket(`${location.protocol === "https:" ? "wss" : "ws"}://${location.host}/`);
  return Object.assign(socket, { onopen: opened, onmessage: ({ data }) => received(data), onclose: closed });
}

/** Gives `call(method, params)`. `changed` is told "open", "lost", "refused", "silent" or "answering". */
export function connect(changed, openTransport = openSocket) {
  const waiting = new Map();
  let transport;
  let isOpen = false;
  let refused = false;
  let lastId = 0;
  let silent = false;
  let watchdog = null;

  /** Times the wait for the next answer, if one is owed. */
  function watch() {
    clearTimeout(watchdog);
    watchdog = null;
    if (!waiting.size) return;
    watchdog = setTimeout(() => {
      silent = true;
      changed("silent");
    }, SILENT_MS);
  }

  function call(method, params = {}) {
    if (!isOpen) return Promise.reject(new Disconnected());
    const id = ++lastId;
    transport.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    return new Promise((resolve, reject) => {
      waiting.set(id, { resolve, reject });
      if (watchdog === null) watch();
    });
  }

  async function opened() {
    [isOpen, refused] = [true, false];
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    try {
      await (token ? call("auth", { token }) : call("ping"));
      changed("open");
    } catch (error) {
      if (error instanceof RpcError) transport.close();
    }
  }

  function received(text) {
    const { id, result, error } = JSON.parse(text);
    refused ||= error?.code === UNAUTHORIZED;
    if (error) waiting.get(id)?.reject(new RpcError(error));
    else waiting.get(id)?.resolve(result);
    waiting.delete(id);
    watch();
    if (silent) changed("answering");
    silent = false;
  }

  function closed() {
    for (const { reject } of waiting.values()) reject(new Disconnected());
    waiting.clear();
    watch();
    isOpen = silent = false;
    changed(refused ? "refused" : "lost");
    if (!refused) setTimeout(open, RETRY_MS);
  }

  function open() {
    transport = openTransport({ opened, received, closed });
  }

  // A browser does not reload a page when only the fragment, and so the token, is changed.
  addEventListener("hashchange", () => location.reload());
  open();
  return call;
}

/** A typed array from base64. */
export function unpack(text, Type) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Type(bytes.buffer);
}
