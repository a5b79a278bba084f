// The transport buttons, and the timeline with its ruler and its zoom.

import { byId, clamp, el, renderer, setText, svg } from "./dom.js";
import { keep } from "./view.js";

const ICONS = {
  play: "M3 1l10 6-10 6z",
  pause: "M2 1h4v12H2zM8 1h4v12H8z",
  back: "M9 2 2 7l7 5zM10 2h2v10h-2z",
  on: "M5 2l7 5-7 5zM2 2h2v10H2z",
  previous: "M7 2 0 7l7 5zM14 2 7 7l7 5z",
  next: "M0 2l7 5-7 5zM7 2l7 5-7 5z",
};
const MARK_PIXELS = 80;
const FEWEST_TICKS = 10;

export function createTimeline({ playhead, lanes }) {
  const [track, box, speed] = [byId("timeline"), byId("tick"), byId("speed")];
  let shown = { first: 0, last: 0, tick: 0, lanes: [] };
  // Null while the whole history is in view.
  let zoomed = keep("zoomed", () => zoomed) ?? null;
  let scrubbing = false;
  let hint = null;

  /** The first and last ticks in view. */
  function range() {
    const { first, last } = shown;
    if (!zoomed || zoomed.length >= last - first) return [first, last];
    const from = clamp(zoomed.from, first, last - zoomed.length);
    return [from, from + zoomed.length];
  }

  function zoom(factor, around = shown.tick) {
    const [from, to] = range();
    const length = Math.max((to - from) / factor, FEWEST_TICKS);
    const share = clamp((around - from) / (to - from || 1), 0, 1);
    zoomed = length < shown.last - shown.first ? { from: around - share * length, length } : null;
    draw();
  }

  function jump(direction) {
    const { spans = [], marks = [] } = shown.lanes.find(({ id }) => id === shown.selected) ?? {};
    const changes = [...spans.flatMap((span) => [span.from, span.to]), ...marks.map((mark) => mark.tick)];
    changes.sort((a, b) => a - b);
    if (direction < 0) playhead.seek(changes.findLast((tick) => tick < shown.tick) ?? shown.first);
    else playhead.seek(changes.find((tick) => tick > shown.tick) ?? shown.last);
  }

  const button = (id, name, key, onclick) =>
    el(
      "button",
      { id, class: "tool", "aria-label": name, title: `${name} (${key})`, onclick },
      svg("svg", { viewBox: "0 0 14 14" }, svg("path", { d: ICONS[id] })),
    );
  byId("buttons").append(
    button("previous", "Previous change", "[", () => jump(-1)),
    button("back", "Step back", "←", () => playhead.step(-1)),
    button("play", "Play", "Space", playhead.toggle),
    button("on", "Step", "→", () => playhead.step(1)),
    button("next", "Next change", "]", () => jump(1)),
  );
  byId("now").onclick = () => playhead.seek(Infinity);
  byId("rewind").onclick = playhead.rewind;
  speed.onchange = () => playhead.setSpeed(Number(speed.value));
  box.onchange = () => {
    if (box.value !== "") playhead.goTo(box.valueAsNumber);
    box.blur();
  };

  byId("zoom-in").onclick = () => zoom(2);
  byId("zoom-out").onclick = () => zoom(1 / 2);

  function tickUnder({ clientX }) {
    const [{ left, width }, [from, to]] = [track.getBoundingClientRect(), range()];
    return from + clamp((clientX - left) / width, 0, 1) * (to - from);
  }

  track.onpointerdown = (event) => {
    const marked = event.target.dataset.tick;
    scrubbing = marked === undefined;
    track.setPointerCapture(event.pointerId);
    playhead.seek(scrubbing ? tickUnder(event) : Number(marked));
  };
  track.onpointermove = (event) => scrubbing && playhead.seek(tickUnder(event));
  track.onlostpointercapture = () => (scrubbing = false);
  track.onwheel = (event) => {
    event.preventDefault();
    const [across, down] = [event.deltaX, event.deltaY].map((by) => by * (event.deltaMode ? 25 : 1));
    if (!event.shiftKey && Math.abs(down) >= Math.abs(across)) zoom(Math.exp(-down * 0.003), tickUnder(event));
    else if (zoomed) {
      zoomed.from = range()[0] + ((across || down) * zoomed.length) / track.clientWidth;
      draw();
    }
  };

  function along(tick) {
    const [from, to] = range();
    return (100 * (tick - from)) / (to - from || 1);
  }

  const showRuler = renderer(byId("ruler"), ({ first, last, width }) => {
    const least = Math.max(((last - first) * MARK_PIXELS) / Math.max(width, 1), 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const gap = [1, 2, 5, 10].map((times) => times * power).find((each) => each >= least);
    const marks = [];
    for (
      let tick = Math.ceil(first / gap) * gap;
      along(tick) < 100 - 3500 / width && tick <= last;
      tick += gap
    ) {
      marks.push(el("span", { style: { left: `${along(tick)}%` } }, tick));
    }
    return marks;
  });

  function draw() {
    const { first, last, tick, selected } = shown;
    const [from, to] = range();
    const [bar, whole] = [byId("window"), to - from >= last - first];
    byId("zoom-out").disabled = bar.hidden = whole;
    byId("zoom-in").disabled = to - from <= FEWEST_TICKS;
    bar.style.left = `${(100 * (from - first)) / (last - first || 1)}%`;
    bar.style.width = `${(100 * (to - from)) / (last - first || 1)}%`;
    byId("playhead").hidden = tick < from || tick > to;
    byId("playhead").style.left = `${along(tick)}%`;
    lanes.show({ lanes: shown.lanes, selected, from, to, width: track.clientWidth, hint });
    showRuler({ first: from, last: to, width: track.clientWidth });
  }

  function hintFor({ first, last, tick, can }, selected) {
    if (!can.play && first === last) return "Mend the file and save it, and it will load.";
    if (first === last)
      return tick ? "There is no history to go back through." : "Press Play, then drag here to go back.";
    return selected === null ? "Select an agent to see what it was doing." : null;
  }

  return {
    jump,
    zoom,

    show({ scene, status, head, lanes, selected }) {
      const { first, last } = status;
      const { tick, playing } = head;
      // A zoomed view follows the playhead, but can be scrolled away from one that stands still.
      if (zoomed && tick !== shown.tick && !scrubbing) {
        const { from, length } = zoomed;
        if (tick < from || tick > from + length) zoomed.from = tick - length / 2;
      }
      shown = { first, last, tick, lanes, selected };
      hint = hintFor(status, selected);
      const play = byId("play");
      play.querySelector("path").setAttribute("d", playing ? ICONS.pause : ICONS.play);
      play.setAttribute("aria-label", playing ? "Pause" : "Play");
      play.title = `${playing ? "Pause" : "Play"} (Space)`;
      play.disabled = byId("on").disabled = !status.can.play && tick >= last;
      byId("back").disabled = byId("previous").disabled = tick <= first;
      byId("now").disabled = byId("next").disabled = tick >= last;
      byId("rewind").hidden = !status.can.rewind || scene?.source === "recording";
      byId("rewind").disabled = tick >= status.tick;
      // A game sets its own pace, and can only be slowed.
      for (const option of speed.options) option.disabled = scene?.source === "game" && option.value > 1;
      document.body.classList.toggle("past", tick < status.tick);
      if (document.activeElement !== box) box.value = tick;
      if (document.activeElement !== speed) speed.value = head.speed;
      setText(byId("seconds"), scene ? `${(tick / scene.tick_rate).toFixed(1)} s` : "");
      for (const [name, value] of [
        ["min", first],
        ["max", last],
        ["now", tick],
      ]) {
        track.setAttribute(`aria-value${name}`, value);
      }
      draw();
    },
  };
}
