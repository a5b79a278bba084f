// A client for `gumption serve`: WebSocket and HTTP in a browser or Node, and TCP in Node.
// It has no dependencies. Copy this file into your game.

const FRAME = 0xc1;
const DTYPES = { f8: Float64Array, f4: Float32Array, i8: BigInt64Array, i4: Int32Array, u1: Uint8Array };
const toUtf8 = new TextEncoder();
const fromUtf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** The server's refusal of a call. `type` names its sort, as in "not_found". */
export class RpcError extends Error {
  constructor({ code, message, data }) {
    super(message);
    Object.assign(this, { name: "RpcError", code, data: data ?? {}, type: data?.type });
  }
}

/** The server cannot be reached, or has gone. */
export class ConnectionError extends Error {
  name = "ConnectionError";
}

/** A view of a flat typed array (x0, y0, x1, y1, ...) that is sent as a column of vectors. */
export function vectors(array, width = 2) {
  if (array.length % width) throw new RangeError(`${array.length} numbers are no whole vectors of ${width}`);
  return Object.assign(array.subarray(), { width });
}

/** Connect to a ws://, http:// or tcp:// address. `timeout` is the milliseconds that a call waits. */
export async function connect(address = "ws://127.0.0.1:7733", { token, binary = false, timeout } = {}) {
  const url = new URL(address);
  const open = { ws: openWebSocket, wss: openWebSocket, http: openHttp, https: openHttp, tcp: openTcp }[
    url.protocol.slice(0, -1)
  ];
  if (!open) throw new TypeError(`an address starts with ws://, http:// or tcp://, unlike ${address}`);
  const client = new Client((events) => open(url, events, token), binary, timeout);
  try {
    await (token == null ? client.call("ping") : client.call("auth", { token }));
  } catch (error) {
    client.close();
    throw error;
  }
  return client;
}

class Client {
  #link;
  #binary;
  #lost = null;
  #nextId = 1;
  #waiting = new Map(); // By the first id of each message.
  #unread = [];

  constructor(open, binary, timeout) {
    this.timeout = timeout;
    this.#binary = binary;
    this.#link = open({ receive: (data, id) => this.#receive(data, id), end: (error) => this.#end(error) });
    this.#link.catch((error) => this.#end(error));
  }

  /** Gives the result, or rejects with an `RpcError`. After a time-out the server still runs the call. */
  async call(method, params = {}) {
    const id = this.#nextId++;
    return this.#ask(id, this.#request(method, params, id));
  }

  /** Makes some `[method, params]` calls in one round trip. Each gives its result or its `RpcError`. */
  async batch(calls) {
    const first = this.#nextId;
    const requests = calls.map(([method, params = {}]) => this.#request(method, params, this.#nextId++));
    return requests.length ? this.#ask(first, requests) : [];
  }

  /** Calls, and gets no answer, not even an error. */
  notify(method, params = {}) {
    this.#send(this.#request(method, params));
  }

  close() {
    this.#end(new ConnectionError("the client is closed"));
  }

  #request(method, params, id) {
    return { jsonrpc: "2.0", id, method, params: convertColumns(params, this.#binary ? pack : rows) };
  }

  #send(message, id) {
    if (this.#lost) throw this.#lost;
    const data = this.#binary ? encode(message) : stringify(message);
    this.#link.then((link) => link.send(data, id)).catch((error) => this.#end(error));
  }

  #ask(id, message) {
    return new Promise((resolve, reject) => {
      this.#send(message, id);
      const late = () => reject(new DOMException(`no answer within ${this.timeout} ms`, "TimeoutError"));
      const timer = this.timeout && setTimeout(late, this.timeout);
      this.#waiting.set(id, (outcome) => {
        clearTimeout(timer);
        (outcome instanceof Error ? reject : resolve)(outcome);
      });
    });
  }

  #settle(id, outcome) {
    this.#waiting.get(id)?.(outcome);
    this.#waiting.delete(id);
  }

  /** `data` is an encoded answer or an error. HTTP, unlike the others, knows which message it belongs to. */
  #receive(data, knownId) {
    if (data instanceof Error) return this.#settle(knownId, data);
    const outcome = ({ error, result }) => (error ? new RpcError(error) : convertColumns(result, unpack));
    const message = typeof data === "string" ? JSON.parse(data) : decode(data);
    if (Array.isArray(message)) {
      message.sort((a, b) => a.id - b.id);
      this.#settle(knownId ?? message[0].id, message.map(outcome));
    } else if ((knownId ?? message.id) != null) this.#settle(knownId ?? message.id, outcome(message));
    else if (this.#waiting.size) this.#unread.push(outcome(message));
    // A message that the server could not read is refused with no id. It is the one that is left over.
    if (this.#unread.length >= this.#waiting.size) {
      const errors = this.#unread.splice(0);
      for (const id of this.#waiting.keys()) this.#settle(id, errors.shift());
    }
  }

  #end(error) {
    if (this.#lost) return;
    const cause = this.#unread.at(-1) ?? error;
    this.#lost = new ConnectionError(cause.message, { cause });
    for (const id of this.#waiting.keys()) this.#settle(id, this.#lost);
    this.#link.then((link) => link.close()).catch(() => {});
  }
}

async function openWebSocket(url, { receive, end }) {
  if (!globalThis.WebSocket) throw new Error("Node has WebSocket from version 22. Use a tcp:// address.");
  const socket = new WebSocket(url);
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => {
    try {
      receive(typeof data === "string" ? data : new Uint8Array(data));
    } catch (error) {
      end(error);
    }
  };
  await new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = () => reject(new Error(unreachable(url)));
  });
  socket.onclose = ({ code, reason }) => end(new Error(`the server hung up (${reason || code})`));
  return socket;
}

async function openHttp(url, { receive }, token) {
  const post = async (body, id) => {
    const type = typeof body === "string" ? "application/json" : "application/msgpack";
    const headers = { "Content-Type": type, ...(token != null && { Authorization: `Bearer ${token}` }) };
    try {
      const response = await fetch(url, { method: "POST", headers, body });
      const bytes = new Uint8Array(await response.arrayBuffer());
      const answered = response.headers.get("Content-Type") ?? "";
      if (id === undefined) return;
      if (answered.includes("msgpack")) receive(bytes, id);
      else if (answered.includes("json")) receive(fromUtf8.decode(bytes), id);
      else receive(new ConnectionError(`HTTP ${response.status}: ${fromUtf8.decode(bytes).trim()}`), id);
    } catch (cause) {
      receive(new ConnectionError(unreachable(url), { cause }), id);
    }
  };
  // Requests that are under way together may overtake each other, and a world must get its inputs in order.
  let last = Promise.resolve();
  return { send: (body, id) => void (last = last.then(() => post(body, id))), close() {} };
}

async function openTcp(url, { receive, end }) {
  const net = "node:net"; // In a variable, so that a bundler for browsers leaves it alone.
  const { createConnection } = await import(/* @vite-ignore */ /* webpackIgnore: true */ net);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const socket = createConnection({ host, port: Number(url.port || 7733), noDelay: true });
  let [chunks, size, wanted] = [[], 0, 0];
  socket.on("data", (chunk) => {
    chunks.push(chunk);
    size += chunk.length;
    // Joining only when a message may be whole keeps a large answer from being copied once for each chunk.
    if (chunks[0][0] === FRAME ? size < wanted : !chunk.includes(10)) return;
    let rest = chunks.length > 1 ? Buffer.concat(chunks) : chunk;
    try {
      while (rest.length) {
        const framed = rest[0] === FRAME;
        wanted = framed ? 5 + (rest.length < 5 ? 0 : rest.readUInt32BE(1)) : rest.indexOf(10) + 1;
        if (!wanted || wanted > rest.length) break;
        receive(framed ? rest.subarray(5, wanted) : rest.toString("utf8", 0, wanted));
        [rest, wanted] = [rest.subarray(wanted), 0];
      }
    } catch (error) {
      end(error);
    }
    [chunks, size] = [rest.length ? [rest] : [], rest.length];
  });
  socket.on("error", end).on("close", () => end(new Error("the server hung up")));
  const send = (data) => {
    if (typeof data === "string") return socket.write(`${data}\n`);
    const head = Buffer.alloc(5, FRAME);
    head.writeUInt32BE(data.length, 1);
    return socket.write(Buffer.concat([head, data]));
  };
  return { send, close: () => socket.destroySoon() };
}

function unreachable(url) {
  const origin = globalThis.location?.origin;
  return `cannot reach ${url}${origin ? `. Is the server running, with --allow-origin ${origin}?` : ""}`;
}

const isRecord = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
const entriesOf = (value) => (value instanceof Map ? [...value] : Object.entries(value));
const givenIn = (value) => entriesOf(value).filter(([, item]) => item !== undefined);

/** Only `ids` and `columns` hold columns, so a typed array elsewhere, such as one position, is a plain list. */
function convertColumns(holder, convert) {
  if (!isRecord(holder)) return holder;
  const converted = Object.fromEntries(entriesOf(holder));
  const { ids, columns } = converted;
  if (ids) converted.ids = convert(ids);
  if (isRecord(columns)) {
    converted.columns = Object.fromEntries(entriesOf(columns).map(([name, all]) => [name, convert(all)]));
  }
  for (const key of ["create", "update", "read"]) {
    if (Array.isArray(holder[key])) converted[key] = holder[key].map((part) => convertColumns(part, convert));
  }
  return converted;
}

function rows(column) {
  if (!ArrayBuffer.isView(column)) return column;
  const { width, length } = column;
  if (!width) return Array.from(column);
  return Array.from({ length: length / width }, (_, i) => Array.from(column.subarray(i * width, (i + 1) * width)));
}

function pack(column) {
  if (!ArrayBuffer.isView(column)) return column;
  const { width, length } = column;
  const dtype = Object.keys(DTYPES).find((name) => column instanceof DTYPES[name]);
  const { buffer, byteOffset, byteLength } = dtype ? column : Float64Array.from(column, Number);
  const data = new Uint8Array(buffer, byteOffset, byteLength);
  return { dtype: dtype ?? "f8", shape: width ? [length / width, width] : [length], data };
}

function unpack(column) {
  if (!isRecord(column) || !(column.data instanceof Uint8Array)) return column;
  let array = new DTYPES[column.dtype](column.data.buffer);
  if (column.dtype === "i8") array = Float64Array.from(array, Number); // The engine's whole numbers all fit.
  return column.shape.length > 1 ? vectors(array, column.shape[1]) : array;
}

/** JSON.stringify would turn -0 into 0, and infinities into null. */
function stringify(value) {
  if (typeof value === "number") {
    if (Number.isNaN(value)) return '"nan"';
    if (!Number.isFinite(value)) return value > 0 ? '"inf"' : '"-inf"';
    if (Object.is(value, -0)) return "-0.0";
    return Math.abs(value) < 2 ** 53 ? String(value) : value.toExponential();
  }
  if (typeof value === "bigint") return String(value);
  if (value instanceof Uint8Array) return `"${btoa(Array.from(value, (b) => String.fromCharCode(b)).join(""))}"`;
  if (isRecord(value)) return `{${givenIn(value).map(([k, v]) => `${JSON.stringify(String(k))}:${stringify(v)}`)}}`;
  if (typeof value === "object" && value) return `[${Array.from(value, stringify)}]`;
  if (value == null || ["string", "boolean"].includes(typeof value)) return JSON.stringify(value ?? null);
  throw new TypeError(`a ${typeof value} cannot be sent to the server`);
}

/** MessagePack. It allows a wider form than a value needs, so one form of each type is enough. */
function encode(message) {
  let [bytes, at] = [new Uint8Array(512), 0];
  let view = new DataView(bytes.buffer);
  const reserve = (size) => {
    if (at + size > bytes.length) {
      const old = bytes;
      (bytes = new Uint8Array(2 * (at + size))).set(old);
      view = new DataView(bytes.buffer);
    }
    return (at += size) - size;
  };
  const put = (tag, size = 0, setter, value) => {
    const start = reserve(1 + size);
    bytes[start] = tag;
    if (size) view[setter](start + 1, value);
  };
  const blob = (tag, data) => {
    put(tag, 4, "setUint32", data.length);
    const start = reserve(data.length);
    bytes.set(data, start);
  };
  const write = (value) => {
    if (value == null) put(0xc0);
    else if (typeof value === "boolean") put(value ? 0xc3 : 0xc2);
    else if (typeof value === "string") blob(0xdb, toUtf8.encode(value));
    else if (typeof value === "number" && Object.is(value, value | 0)) put(0xd2, 4, "setInt32", value);
    else if (typeof value === "bigint") put(value < 0 ? 0xd3 : 0xcf, 8, "setBigInt64", value);
    else if (value && Number.isSafeInteger(value)) write(BigInt(value));
    else if (typeof value === "number") put(0xcb, 8, "setFloat64", value);
    else if (value instanceof Uint8Array) blob(0xc6, value);
    else if (isRecord(value)) {
      const entries = givenIn(value);
      put(0xdf, 4, "setUint32", entries.length);
      for (const [key, item] of entries) [String(key), item].forEach(write);
    } else if (typeof value === "object") {
      put(0xdd, 4, "setUint32", value.length);
      for (const item of value) write(item);
    } else throw new TypeError(`a ${typeof value} cannot be sent to the server`);
  };
  write(message);
  return bytes.subarray(0, at);
}

// The tags from 0xca on.
const NUMBERS = "Float32 Float64 Uint8 Uint16 Uint32 BigUint64 Int8 Int16 Int32 BigInt64"
  .split(" ")
  .map((name) => [`get${name}`, name.match(/\d+/)[0] / 8]);

function decode(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let at = 0;
  const number = ([getter, size]) => Number(view[getter]((at += size) - size));
  const length = (form) => number(NUMBERS[2 + form]);
  const take = (size) => bytes.subarray(at, (at += size));
  const text = (size) => fromUtf8.decode(take(size));
  const list = (size) => Array.from({ length: size }, read);
  const map = (size) => Object.fromEntries(Array.from({ length: size }, () => [read(), read()]));
  const read = () => {
    const tag = view.getUint8(at++);
    if (tag < 0x80) return tag;
    if (tag < 0x90) return map(tag - 0x80);
    if (tag < 0xa0) return list(tag - 0x90);
    if (tag < 0xc0) return text(tag - 0xa0);
    if (tag >= 0xe0) return tag - 0x100;
    if (tag >= 0xde) return map(length(tag - 0xdd));
    if (tag >= 0xdc) return list(length(tag - 0xdb));
    if (tag >= 0xd9) return text(length(tag - 0xd9));
    if (tag >= 0xca && tag <= 0xd3) return number(NUMBERS[tag - 0xca]);
    if (tag >= 0xc4 && tag <= 0xc6) return new Uint8Array(take(length(tag - 0xc4))); // A copy is aligned.
    if (tag === 0xc2 || tag === 0xc3) return tag === 0xc3;
    if (tag === 0xc0) return null;
    throw new Error(`the answer has the unknown MessagePack tag 0x${tag.toString(16)}`);
  };
  return read();
}
