// Asks the world what has changed, one round at a time, and hands the answers to the parts of the page.

import { createBreakpoints } from "./breakpoints.js";
import { bindDivider, bindKeys } from "./controls.js";
import { byId, setText } from "./dom.js";
import { Frame } from "./frame.js";
import { unpackMap } from "./ground.js";
import { createList } from "./list.js";
import { createMap } from "./map.js";
import { notify, showConnection, showProblems } from "./messages.js";
import { createPanel } from "./panel/panel.js";
import { createPlayhead } from "./playhead.js";
import { connect, Disconnected, RpcError } from "./rpc.js";
import { startTheme } from "./theme.js";
import { createTimeline } from "./timeline.js";

const PLAYING_MS = 30;
const IDLE_MS = 200;
// While the world plays, text is renewed less often than the map: nobody reads that fast.
const TEXT_MS = 150;
const SOURCES = { scenario: "scenario", recording: "recording", game: "running game" };

const answers = new Map();
let selected = null;
let lastHit;
let textDue = 0;
// Counts the page's own changes to the world, which the status does not reveal.
let changes = 0;
let woken = false;
let endSleep = () => {};

const call = connect((state) => {
  showConnection(state);
  // Whatever answers next may be another world.
  answers.clear();
  wake();
});
const playhead = createPlayhead({ command, wake });
const map = createMap({ select, wake });
const list = createList({ select, wake });
const timeline = createTimeline({ playhead });
const breakpoints = createBreakpoints({ call, command, refresh });
const panel = createPanel(byId("panel"), { call, refresh, select });

function wake() {
  woken = true;
  endSleep();
}

function refresh() {
  changes++;
  textDue = 0;
  wake();
}

function select(id) {
  selected = id;
  map.reveal(id);
  textDue = 0;
  wake();
}

function command(method, params) {
  call(method, params).catch(report).finally(refresh);
}

function report(error) {
  if (error instanceof RpcError) notify(error.message);
  else if (!(error instanceof Disconnected)) reportError(error);
}

/** Calls only if the parameters or `version` differ from last time. A refusal is remembered too. */
function ask(method, params, version, read = (answer) => answer) {
  const key = JSON.stringify([params, version]);
  if (answers.get(method)?.key !== key) answers.set(method, { key, answer: call(method, params).then(read) });
  return answers.get(method).answer;
}

const ifRefused = (fallback) => (error) => {
  if (error instanceof RpcError) return fallback(error);
  throw error;
};

/** Gives whether the picture is moving. */
async function update() {
  const status = await call("inspect.status");
  showProblems(status.problems);
  // Until a file with mistakes is mended, there may be no world to describe.
  const scene = await ask("inspect.scene", {}, status.revision).catch(ifRefused(() => null));
  const hit = JSON.stringify(status.hit);
  if (status.hit && hit !== lastHit) {
    playhead.follow();
    select(status.hit.entity);
  }
  lastHit = hit;
  const head = playhead.update(status, scene);
  if (!scene) {
    timeline.show({ scene, status, head, spans: [], selected: null });
    return false;
  }
  setText(byId("title"), scene.title);
  setText(byId("source"), SOURCES[scene.source]);
  document.title = `${scene.title} · Gumption`;

  // A game can change its world between ticks, so even a paused one is asked again each second.
  const clock = scene.source === "game" && head.asked === undefined ? Math.floor(Date.now() / 1000) : 0;
  const round = { scene, status, head, selected, version: [head.tick, status.revision, changes, clock] };
  try {
    const frame = await updateMap(round);
    if (!head.playing || performance.now() >= textDue) {
      await updateText(round, frame);
      textDue = performance.now() + TEXT_MS;
    }
  } catch (error) {
    // The tick that was asked about can leave the history of a moving world before the request arrives.
    if (!(error instanceof RpcError && head.playing)) throw error;
  }
  return head.playing;
}

async function updateMap({ scene, status, head, selected, version }) {
  const params = { tick: head.asked, selected: selected ?? undefined, ...map.wanted(scene) };
  const [frame, revision] = await ask("inspect.frame", params, [version, status.map_revision], (answer) => [
    new Frame(answer, scene),
    answer.map_revision,
  ]);
  const key = JSON.stringify([status.revision, revision]);
  if (answers.get("map")?.key !== key) {
    answers.set("map", { key, ground: unpackMap(await call("inspect.map", { tick: head.asked })) });
  }
  if (answers.get("shown") !== frame) map.show({ scene, map: answers.get("map").ground, frame, selected });
  answers.set("shown", frame);
  return frame;
}

async function updateText({ scene, status, head, selected, version }, frame) {
  const wanted = list.wanted();
  const [entity, tick, anyone] = [selected, head.asked, selected !== null];
  // A long recording's spans are found a part at a time, so they are asked for again and again.
  const again = scene.source === "recording" && Math.floor(Date.now() / 500);
  const range = [status.first, status.last, status.revision, changes, again];
  const [page, agent, history] = await Promise.all([
    ask("inspect.agents", { tick, ...wanted }, version).catch(
      ifRefused(({ message }) => ({ total: 0, agents: [], problem: message })),
    ),
    anyone ? ask("inspect.agent", { entity, tick }, version, withKind) : null,
    anyone ? ask("inspect.timeline", { entity }, range) : null,
  ]);
  const brain =
    agent?.alive &&
    (await ask("inspect.brain", { kind: agent.kind }, [status.revision, status.edits]).catch(
      ifRefused(() => null),
    ));
  list.show({ scene, ...page, offset: wanted.offset, selected });
  timeline.show({ scene, status, head, spans: history?.spans ?? [], selected });
  breakpoints.show({ scene, status, agent, frame });
  const key = JSON.stringify([version, selected, status]);
  if (answers.get("panel") !== key) panel.show({ agent, brain: brain || null, status, tick: head.tick });
  answers.set("panel", key);
}

/** At a tick when the agent was not alive the world cannot name its kind, but the page has seen it. */
function withKind(agent) {
  const known = answers.get("alive");
  if (agent.alive) answers.set("alive", agent);
  return { ...agent, kind: agent.kind ?? (known?.id === agent.id ? known.kind : "agent") };
}

async function run() {
  for (;;) {
    const began = performance.now();
    woken = false;
    const moving = !document.hidden && (await update().catch(report));
    await new Promise((resolve) => {
      endSleep = resolve;
      // A slow round is followed by a rest as long as itself, which leaves the world time to run.
      const spent = performance.now() - began;
      setTimeout(
        resolve,
        woken ? 0 : moving ? Math.max(PLAYING_MS - spent, Math.min(spent, IDLE_MS)) : IDLE_MS,
      );
    });
  }
}

startTheme(map.redraw);
bindDivider();
bindKeys({
  " ": playhead.toggle,
  ArrowLeft: ({ shiftKey }) => playhead.step(shiftKey ? -10 : -1),
  ArrowRight: ({ shiftKey }) => playhead.step(shiftKey ? 10 : 1),
  "[": () => timeline.jump(-1),
  "]": () => timeline.jump(1),
  Home: () => playhead.seek(0),
  End: () => playhead.seek(Infinity),
  ArrowUp: () => list.move(-1),
  ArrowDown: () => list.move(1),
  "/": () => byId("filter").select(),
  Escape: () => select(null),
  "+": () => map.zoom(1.4),
  "=": () => map.zoom(1.4),
  "-": () => map.zoom(1 / 1.4),
  0: map.fit,
  f: () => map.follow(),
  "?": () => byId("keys").togglePopover(),
});
run();
