// Two guards walk to a noise, and the game plays their shout. Start `gumption serve`, then run this.
// Usage: node example.mjs [PORT]

import { connect } from "./gumption.mjs";

const guard = {
  kind: "guard",
  body: { speed: 3 },
  senses: { hearing: { range: 1 } },
  brain: [{ check: "noise_age < 1" }, { move_to: "noise_pos", within: 1 }, { do: "shout" }, { emit: "all_clear" }],
};

const server = await connect(`tcp://127.0.0.1:${process.argv[2] ?? 7733}`, { token: process.env.GUMPTION_TOKEN });
const call = (method, params) => server.call(method, { world: `example-${process.pid}`, ...params });
await call("world.create", { seed: 1, tick_rate: 30 });
await call("world.load", { definition: guard });
await call("world.external_action", { key: "shout" });
await call("entities.create", { kind: "guard", ids: ["north", "south"], columns: { pos: [[0, 0], [12, 3]] } });
await call("noise", { pos: [5, 0], radius: 20 });

const finish = [];
for (let i = 0; i < 90; i++) {
  const frame = await call("frame", { finish: finish.splice(0), read: [{ kind: "guard", columns: ["pos"] }] });
  const { ids, columns } = frame.read[0];
  for (const { type, tick, entity, name, run } of frame.events) {
    if (type === "action_started") {
      const [x, y] = columns.pos[ids.indexOf(entity)];
      console.log(`tick ${tick}: ${entity} shouts at (${x.toFixed(1)}, ${y.toFixed(1)})`);
      finish.push({ run, status: "success" });
    } else if (type === "emitted") console.log(`tick ${tick}: ${entity} reports ${name}`);
  }
}
await call("world.delete");
server.close();
