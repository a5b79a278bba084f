// Asks the world what has changed, one round at a time, and hands the answers to the parts of the page.

import { createBreakpoints } from "./breakpoints.js";
import { bindDivider, bindKeys } from "./controls.js";
import { byId, setText } from "./dom.js";
import { createEditBar } from "./edit/bar.js";
import { token } from "./edit/token.js";
import { Frame } from "./frame.js";
import { unpackMap } from "./ground.js";
import { host } from "./host.js";
import { createLanes } from "./lanes.js";
import { createList } from "./list.js";
import { createMap } from "./map.js";
import { notify, showConnection, showProblems, showRestart } from "./messages.js";
import { createPanel } from "./panel/panel.js";
import { createPlayhead } from "./playhead.js";
import { connect, Disconnected, RpcError } from "./rpc.js";
import { startTheme } from "./theme.js";
import { createTimeline } from "./timeline.js";
import { keep } from "./view.js";

const PLAYING_MS = 30;
const IDLE_MS = 200;
// While the world plays, text is renewed less often than the map: nobody reads that fast.
const TEXT_MS = 150;
const SOURCES = { scenario: "scenario", recording: "recording", game: "running game" };

const answers = new Map();
let selected = keep("selected", () => selected) ?? null;
let lastHit = keep("hit", () => lastHit);
// The inspector that the page last heard from, and the token that the page had then.
let served = keep("served", () => served);
let heard = false;
let latestLanes = [];
// By id, since the world cannot name an agent's kind at a tick when it is not alive.
const kinds = new Map();
let textDue = 0;
// Counts the page's own changes to the world, which the status does not reveal.
let changes = 0;
let woken = false;
let endSleep = () => {};

const call = connect((state) => {
  showConnection(state);
  if (state === "silent" || state === "answering") return;
  // Whatever answers next may be another world.
  answers.clear();
  wake();
}, host?.connect);
const playhead = createPlayhead({ call, command, wake });
const map = createMap({ select, wake });
const lanes = createLanes({ select, wake });
const list = createList({ select, pin: lanes.pin, wake });
const timeline = createTimeline({ playhead, lanes });
const breakpoints = createBreakpoints({ call, command, refresh, select });
const editBar = createEditBar({ call, command, refresh, report, select, seek: playhead.seek });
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
function ask(method, params, version, read = (answer) => answer, slot = method) {
  const key = JSON.stringify([params, version]);
  if (answers.get(slot)?.key !== key) answers.set(slot, { key, answer: call(method, params).then(read) });
  return answers.get(slot).answer;
}

const ifRefused = (fallback) => (error) => {
  if (error instanceof RpcError) return fallback(error);
  throw error;
};

/** Gives false if another inspector has taken the place of the one that served the page, which is then loaded again. */
function greet({ session }) {
  if (served && served.session !== session) {
    playhead.show(null);
    if (heard) {
      location.reload();
      return false;
    }
    if (!host) showRestart(Boolean(token) && token === served.token);
  }
  [served, heard] = [{ session, token }, true];
  return true;
}

/** Gives whether the picture is moving. */
async function update() {
  const status = await call("inspect.status");
  if (!greet(status)) return new Promise(() => {});
  status.hit = (await playhead.advance(status)) ?? status.hit;
  if (!host) showProblems(status.problems);
  // Until a file with mistakes is mended, there may be no world to describe.
  const scene = await ask("inspect.scene", {}, status.revision).catch(ifRefused(() => null));
  const hit = JSON.stringify(status.hit);
  if (status.hit && hit !== lastHit) {
    playhead.show(status.hit.tick);
    select(status.hit.entity);
  }
  lastHit = hit;
  const head = playhead.update(status, scene);
  editBar.show(status, head.asked);
  if (!scene) {
    timeline.show({ scene, status, head, lanes: [], selected: null });
    return false;
  }
  setText(byId("title"), scene.title);
  setText(byId("source"), SOURCES[scene.source]);
  document.title = `${scene.title} · Gumption`;

  // A game can change its world between ticks, so even a paused one is asked again each second.
  const clock = scene.source === "game" && head.asked === undefined ? Math.floor(Date.now() / 1000) : 0;
  const round = { scene, status, head, selected, version: [head.tick, status.revision, changes, clock] };
  // The playhead does not wait for the answers, since an explanation can be slow.
  timeline.show({ scene, status, head, lanes: latestLanes, selected });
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
  const { filter } = list.wanted();
  const params = { tick: head.asked, selected: selected ?? undefined, filter, ...map.wanted(scene) };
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
  const range = [status.first, status.last, status.revision, changes];
  const [page, agent, ...histories] = await Promise.all([
    ask("inspect.agents", { tick, ...wanted }, version).catch(
      ifRefused(({ message }) => ({ total: 0, agents: [], problem: message })),
    ),
    anyone ? ask("inspect.agent", { entity, tick }, version, withKind) : null,
    ...lanes.wanted(selected).map((id, place) => askLane(id, place, range, frame)),
  ]);
  const brain =
    agent?.alive &&
    (await ask("inspect.brain", { kind: agent.kind }, [status.revision, status.edits]).catch(
      ifRefused(() => null),
    ));
  list.show({ scene, ...page, offset: wanted.offset, selected });
  latestLanes = histories;
  timeline.show({ scene, status, head, lanes: latestLanes, selected });
  breakpoints.show({ scene, status, agent, frame });
  const key = JSON.stringify([version, selected, status]);
  if (answers.get("panel") !== key) panel.show({ agent, brain: brain || null, status, tick: head.tick });
  answers.set("panel", key);
}

/** A long history is read a part at a time, so an incomplete answer is not remembered. */
async function askLane(id, place, range, frame) {
  const lane = await ask("inspect.timeline", { entity: id }, range, undefined, `lane ${place}`);
  if (!lane.complete) answers.delete(`lane ${place}`);
  kinds.set(id, kinds.get(id) ?? frame.find(id)?.cast.kind);
  return { ...lane, id, kind: kinds.get(id) ?? "agent" };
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
byId("brand").hidden = Boolean(host);
byId(keep("tab", () => document.querySelector("#panel [role=tab][aria-selected=true]")?.id))?.click();
bindDivider();
bindKeys({
  " ": playhead.toggle,
  ArrowLeft: ({ shiftKey }) => playhead.step(shiftKey ? -10 : -1),
  ArrowRight: ({ shiftKey }) => playhead.step(shiftKey ? 10 : 1),
  "[": () => timeline.jump(-1),
  "]": () => timeline.jump(1),
  ".": () => timeline.zoom(2),
  ",": () => timeline.zoom(1 / 2),
  p: () => lanes.pin(selected),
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
