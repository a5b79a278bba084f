// What the JavaScript client is put through, alike in Node and in a browser. The Python tests judge the report.

import { connect, RpcError, vectors } from "./gumption.mjs";

const failure = (promise) => promise.then(() => null, (error) => error.type ?? error.name);
const spelt = (numbers) => [...numbers].flat().map((x) => (Object.is(x, -0) ? "-0" : String(x)));

export async function check({ address, token, binary, session, world }) {
  const server = await connect(address, { token, binary });
  const call = (method, params) => server.call(method, { ...params, world });
  const report = { wrongToken: await failure(connect(address, { token: "wrong", binary })) };
  for (const { method, params } of session) report.checksum = await call(method, params);
  report.captain = await call("entity.get", { id: "Zoë", fields: ["title", "post", "awake"] });

  const count = 20_000; // An answer that arrives in many pieces.
  const ids = Int32Array.from({ length: count }, (_, i) => 100 + i);
  const pos = vectors(Float64Array.from({ length: 2 * count + 2 }, (_, i) => i / 7).subarray(2));
  await call("entities.create", { kind: "chest", ids, columns: { pos, gold: new Float32Array(count).fill(0.5) } });
  const read = await call("entities.get", { ids, columns: ["pos", "gold"] });
  await call("frame", { update: [read], ticks: 0 });
  const again = (await call("frame", { ticks: 0, read: [{ ids, columns: ["pos", "gold"] }] })).read[0];
  report.columnType = again.columns.pos.constructor.name;
  report.crowdKept = `${spelt(again.columns.pos)}` === `${spelt(pos)}` && `${again.ids}` === `${ids}`;
  report.lastGold = again.columns.gold[count - 1];

  const gold = [-0, Infinity, -Infinity, NaN, 1e20, 5e-324, -(2 ** 40)];
  await call("entities.update", { ids: ids.subarray(0, gold.length), columns: { gold } });
  const odd = await call("entities.get", { ids: ids.subarray(0, gold.length), columns: ["gold"] });
  report.oddNumbers = spelt(odd.columns.gold);

  const [saved, before] = [await call("world.save"), await call("world.checksum")];
  await call("step");
  await call("world.resume", { data: saved.data });
  report.resumed = before === (await call("world.checksum"));

  const { tick } = await call("world.info");
  server.notify("step", { world });
  const steps = await Promise.all([call("step"), call("step"), server.call("ping"), call("step")]);
  report.pipelined = steps.map((step) => (step.tick ? step.tick - tick : step));
  const batch = await server.batch([["ping"], ["entity.get", { world, id: "nobody" }], ["ping"]]);
  report.batch = batch.map((one) => (one instanceof RpcError ? one.type : one));

  let deep = [];
  for (let i = 0; i < 300; i++) deep = [deep];
  report.tooDeep = await Promise.all([failure(call("step", { ticks: 50 })), failure(call("step", { only: deep }))]);
  report.unknown = await failure(server.call("nope"));
  report.unsendable = await failure(server.call("ping", { callback() {} }));
  await call("world.delete");

  const unanswered = failure(server.call("ping"));
  server.close();
  report.closed = [await unanswered, await failure(server.call("ping"))];
  return report;
}
