// Which tick is on show. Looking at the past leaves the world where it is, and only asks about another tick.

import { clamp } from "./dom.js";

export function createPlayhead({ command, wake }) {
  let status;
  let tickRate = 1;
  let recorded = false;
  // Null while the page follows the world.
  let chosen = null;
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

  function advance() {
    chosen = replay.from + Math.floor(((performance.now() - replay.began) / 1000) * tickRate * speed);
    if (chosen < status.tick) return;
    chosen = replay = null;
    if (status.can.play) play();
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
      if (replay) advance();
      if (chosen !== null) chosen = clamp(chosen, status.first, status.last);
      if (chosen === status.tick && !replay) chosen = null;
      return { tick: tick(), asked: chosen ?? undefined, playing: playing(), speed };
    },

    rewind,
    seek: whenReady(seek),
    toggle: whenReady(() => (playing() ? pause() : play())),

    step: whenReady((ticks) => {
      if (ticks < 0 || chosen !== null) seek(tick() + ticks);
      else if (status.can.play) {
        pause();
        command("inspect.step", { ticks });
      }
    }),

    setSpeed: whenReady((to) => {
      speed = to;
      if (playing()) play();
    }),

    follow() {
      chosen = replay = null;
    },
  };
}
