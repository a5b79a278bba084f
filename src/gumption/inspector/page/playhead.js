// Which tick is on show. Looking at the past never rewinds the world: it only asks about another tick.

import { clamp } from "./dom.js";

export function createPlayhead({ command, wake }) {
  let status;
  let tickRate = 1;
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

  function play() {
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
    const to = replay.from + Math.floor(((performance.now() - replay.began) / 1000) * tickRate * speed);
    if (replay.from <= status.tick && to >= status.tick) {
      chosen = replay = null;
      if (status.can.play) play();
    } else {
      chosen = to;
      if (to >= status.last) replay = null;
    }
  }

  const whenReady = (act) => (...given) => status && act(...given);

  return {
    /** Takes the latest status, and gives what to show. `asked` is the tick for requests. */
    update(latest, scene) {
      if (latest.speed !== status?.speed) speed = latest.speed;
      [status, tickRate] = [latest, scene?.tick_rate ?? 1];
      if (replay) advance();
      if (chosen !== null) chosen = clamp(chosen, status.first, status.last);
      if (chosen === status.tick && !replay) chosen = null;
      return { tick: tick(), asked: chosen ?? undefined, playing: playing(), speed };
    },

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
