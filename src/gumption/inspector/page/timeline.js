// The transport buttons, and the timeline with what the selected agent was doing.

import { byId, el, renderer, setText, svg } from "./dom.js";
import { series } from "./theme.js";

const ICONS = {
  play: "M3 1l10 6-10 6z",
  pause: "M2 1h4v12H2zM8 1h4v12H8z",
  back: "M9 2 2 7l7 5zM10 2h2v10h-2z",
  on: "M5 2l7 5-7 5zM2 2h2v10H2z",
  previous: "M7 2 0 7l7 5zM14 2 7 7l7 5z",
  next: "M0 2l7 5-7 5zM7 2l7 5-7 5z",
};
const MARK_PIXELS = 80;

export function createTimeline({ playhead }) {
  const [track, box, speed] = [byId("timeline"), byId("tick"), byId("speed")];
  // A label keeps its colour for as long as the page is open.
  const colors = new Map();
  let shown = { first: 0, last: 0, tick: 0, spans: [] };
  let scrubbing = false;

  function jump(direction) {
    const changes = shown.spans.flatMap((span) => [span.from, span.to]);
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
    if (box.value !== "") playhead.seek(box.valueAsNumber);
    box.blur();
  };

  function scrub({ clientX }) {
    const { left, width } = track.getBoundingClientRect();
    playhead.seek(shown.first + ((clientX - left) / width) * (shown.last - shown.first));
  }

  track.onpointerdown = (event) => {
    track.setPointerCapture(event.pointerId);
    scrubbing = true;
    scrub(event);
  };
  track.onpointermove = (event) => scrubbing && scrub(event);
  track.onlostpointercapture = () => (scrubbing = false);

  const along = (tick) => (100 * (tick - shown.first)) / (shown.last - shown.first || 1);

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

  const showSpans = renderer(byId("spans"), ({ spans, first, last, width, hint }) => {
    if (hint) return el("p", { class: "clipped" }, hint);
    return spans.map(({ from, to, label }) => {
      if (!colors.has(label)) colors.set(label, series(colors.size));
      const [left, right] = [along(Math.max(from, first)), along(Math.min(to, last))];
      const style = { left: `${left}%`, width: `${right - left}%`, "--color": `var(${colors.get(label)})` };
      const fits = ((right - left) / 100) * width > 44;
      return el("div", { class: "clipped", style, title: `${label}, from tick ${from}` }, fits && label);
    });
  });

  function hintFor({ first, last, tick, can }, selected) {
    if (!can.play && first === last) return "Mend the file and save it, and it will load.";
    if (first === last)
      return tick ? "There is no history to go back through." : "Press Play, then drag here to go back.";
    if (selected === null) return "Select an agent to see what it was doing.";
    return shown.spans.length ? null : "It has no states or choices to show.";
  }

  return {
    jump,

    show({ scene, status, head, spans, selected }) {
      const { first, last } = status;
      const { tick, playing } = head;
      shown = { first, last, tick, spans };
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
      byId("playhead").style.left = `${along(tick)}%`;
      showRuler({ first, last, width: track.clientWidth });
      showSpans({ spans, first, last, width: track.clientWidth, hint: hintFor(status, selected) });
    },
  };
}
