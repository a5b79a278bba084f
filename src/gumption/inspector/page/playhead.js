// Which tick is on show. Looking at the past leaves the world where it is, and only asks about another tick.

import { clamp } from "./dom.js";
import { notify } from "./messages.js";
import { keep } from "./view.js";

export function createPlayhead({ call, command, wake }) {
  let status;
  let tickRate = 1;
  let recorded = false;
  // Null while the page follows the world.
  let chosen = keep("tick", () => chosen) ?? null;
  // Set while the past is being played: the tick that it began from, and when.
  let replay = null;
  let speed = 1;

  const tick = () => chosen ?? status.tick;
  const playing = () => Boolean(replay) || status.playing;

  function pause() {
    replay = null;
    if (status.playing && status.can.play) command("inspect.pause");
    wake();
  }

  /** Makes the tick on show the world's present one. */
  function rewind() {
    if (chosen === null) return;
    command("inspect.rewind", { tick: chosen });
    chosen = replay = null;
  }

  function play() {
    // A recording loses nothing by going back, and its breakpoints then fire.
    if (recorded) rewind();
    if (chosen === null) command("inspect.play", status.speed === speed ? {} : { speed });
    else replay = { from: chosen, began: performance.now() };
    wake();
  }

  function seek(to) {
    to = clamp(Math.round(to), status.first, status.last);
    chosen = to === status.tick ? null : to;
    pause();
  }

  function outOfReach(to) {
    const why = to < status.first ? "is out of reach" : recorded ? "is not in the recording" : "has not run yet";
    notify(`Tick ${to} ${why}. The history holds ticks ${status.first} to ${status.last}.`);
  }

  /** A seek that says so if the tick cannot be shown. */
  function goTo(to) {
    if (to < status.first || to > status.last) outOfReach(to);
    seek(to);
  }

  /** Plays the past up to the clock's time, or to a breakpoint. Gives the hit, if there is one. */
  async function advance(latest) {
    const playedFrom = replay;
    if (!replay) return null;
    const due = replay.from + Math.floor(((performance.now() - replay.began) / 1000) * tickRate * speed);
    const [start, end] = [chosen, due].map((each) => clamp(each, latest.first, latest.tick));
    const { reached, hit } = latest.breakpoints.length
      ? await call("inspect.scan", { start, end })
      : { reached: end, hit: null };
    if (replay !== playedFrom) return hit;
    chosen = reached;
    if (hit) replay = null;
    else if (chosen >= latest.tick) {
      chosen = replay = null;
      if (latest.can.play) play();
    }
    return hit;
  }

  const whenReady =
    (act) =>
    (...given) =>
      status && act(...given);

  return {
    /** Takes the latest status, and gives what to show. `asked` is the tick for requests. */
    update(latest, scene) {
      if (latest.speed !== status?.speed) speed = latest.speed;
      [status, tickRate] = [latest, scene?.tick_rate ?? 1];
      recorded = scene?.source === "recording";
      if (chosen !== null && chosen < status.first && !replay) outOfReach(chosen);
      if (chosen !== null) chosen = clamp(chosen, status.first, status.last);
      if (chosen === status.tick && !replay) chosen = null;
      return { tick: tick(), asked: chosen ?? undefined, playing: playing(), speed };
    },

    advance,
    rewind,
    goTo: whenReady(goTo),
    seek: whenReady(seek),
    toggle: whenReady(() => (playing() ? pause() : play())),

    step: whenReady((ticks) => {
      if (ticks < 0 && tick() === status.first && status.first > 0) goTo(status.first - 1);
      else if (ticks < 0 || chosen !== null) seek(tick() + ticks);
      else if (status.can.play) {
        pause();
        command("inspect.step", { ticks });
      }
    }),

    setSpeed: whenReady((to) => {
      speed = to;
      if (playing()) play();
    }),

    /** Shows this tick, without pausing the world. */
    show(to) {
      [chosen, replay] = [to, null];
    },
  };
}
