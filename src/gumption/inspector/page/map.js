// The map: panning, zooming and picking, with its layer buttons and legend.

import { Camera } from "./camera.js";
import { byId, counted, el, renderer } from "./dom.js";
import { describe, namedIn } from "./ground.js";
import { paintMatches } from "./highlight.js";
import { labelOf, paint, place, radiusOf } from "./paint.js";
import { kindDot } from "./theme.js";
import { keep } from "./view.js";

const SHAPE_LAYERS = { cones: "Cones", paths: "Paths", memories: "Memories", game: "Game" };
const LAYERS = { ...SHAPE_LAYERS, labels: "Labels", links: "Links" };
const PICK_PIXELS = 9;
const DRAG_PIXELS = 4;

export function createMap({ select, wake }) {
  const [canvas, tip, influence, fog, floor] = ["map", "tip", "influence", "fog", "floor"].map(byId);
  const camera = new Camera();
  let shown, drag, queued, revealing;
  const layers = new Set(keep("layers", () => [...layers]) ?? Object.keys(LAYERS));
  let following = keep("following", () => following) ?? false;
  // The camera's limits come from fitting the map, so its place is taken up once there is one.
  let resumed = keep("camera", () => (resumed ?? (camera.fitted ? null : [camera.x, camera.y, camera.scale])));

  function redraw() {
    if (queued) return;
    queued = requestAnimationFrame(() => {
      queued = 0;
      const [width, height] = [camera.width, camera.height].map((size) =>
        Math.round(size * devicePixelRatio),
      );
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      const pen = canvas.getContext("2d");
      pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      pen.clearRect(0, 0, camera.width, camera.height);
      if (!shown) return;
      paint(pen, camera, { ...shown, layers });
      paintMatches(pen, camera, shown.frame);
    });
  }

  function changed() {
    redraw();
    wake();
  }

  function aim() {
    if (!shown) return;
    camera.flip = shown.scene.y_up ? -1 : 1;
    if (camera.fitted) camera.fit(shown.bounds);
    if (resumed && camera.width) {
      camera.centre(resumed[0], resumed[1]);
      [camera.scale, resumed] = [resumed[2], null];
    }
    if (!shown.selected) return;
    const { cast, row } = shown.selected;
    const lost = revealing === cast.ids[row] && !camera.sees(...place(camera, cast, row));
    if (following || lost) camera.centre(cast.pos[2 * row], cast.pos[2 * row + 1]);
    if (revealing === cast.ids[row]) revealing = null;
  }

  function follow(on = !following) {
    following = on;
    byId("follow").setAttribute("aria-pressed", on);
    aim();
    changed();
  }

  function fit() {
    camera.fitted = true;
    follow(false);
  }

  function zoom(factor, ...around) {
    camera.zoom(factor, ...(following ? [] : around));
    changed();
  }

  function pick({ offsetX, offsetY }) {
    let [best, nearest] = [null, PICK_PIXELS];
    for (const cast of shown?.frame.casts ?? []) {
      const radius = radiusOf(camera, cast);
      for (let row = 0; row < cast.ids.length; row++) {
        if (cast.elsewhere[row]) continue;
        const [x, y] = place(camera, cast, row);
        const gap = Math.hypot(x - offsetX, y - offsetY) - radius;
        if (gap < nearest) [best, nearest] = [{ cast, row, id: cast.ids[row] }, gap];
      }
    }
    return best;
  }

  function hover(event) {
    const found = pick(event);
    canvas.classList.toggle("over-agent", Boolean(found));
    const words = found
      ? [`${found.cast.kind} ${found.id}`, labelOf(found.cast, found.row)]
      : describe(camera, shown?.map, shown?.frame, event.offsetX, event.offsetY);
    tip.hidden = !words.length;
    if (tip.hidden) return;
    tip.textContent = words.filter(Boolean).join(" · ");
    tip.style.left = `${Math.min(event.offsetX + 12, camera.width - tip.offsetWidth - 4)}px`;
    tip.style.top = `${Math.min(event.offsetY + 16, camera.height - tip.offsetHeight - 4)}px`;
  }

  canvas.onpointerdown = (event) => {
    if (event.button > 1) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.clientX, y: event.clientY, moved: false };
  };
  canvas.onpointermove = (event) => {
    if (!drag) return hover(event);
    const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!drag.moved && Math.hypot(dx, dy) < DRAG_PIXELS) return;
    drag = { x: event.clientX, y: event.clientY, moved: true };
    tip.hidden = true;
    camera.pan(dx, dy);
    follow(false);
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.moved) select(pick(event)?.id ?? null);
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.onpointerleave = () => (tip.hidden = true);
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
  };

  new ResizeObserver(([{ contentRect }]) => {
    [camera.width, camera.height] = [contentRect.width, contentRect.height];
    aim();
    changed();
  }).observe(canvas);

  byId("follow").setAttribute("aria-pressed", following);
  byId("fit").onclick = fit;
  byId("follow").onclick = () => follow();
  influence.onchange = fog.onchange = floor.onchange = wake;
  for (const [layer, name] of Object.entries(LAYERS)) {
    const onclick = ({ target }) => {
      if (!layers.delete(layer)) layers.add(layer);
      target.setAttribute("aria-pressed", layers.has(layer));
      changed();
    };
    byId("layers").append(el("button", { id: `layer-${layer}`, class: "tool", "aria-pressed": String(layers.has(layer)), onclick }, name));
  }

  const picker = (menu, none, label = String) => {
    const earlier = keep(menu.id, () => menu.value);
    return renderer(menu, (names) => {
      const chosen = menu.length ? menu.value : earlier;
      menu.hidden = !names.length;
      const options = names.map((name) => el("option", { value: name, selected: name === chosen }, label(name)));
      return [el("option", { value: "" }, none), ...options];
    });
  };
  const [showInfluences, showFactions] = [picker(influence, "No influence"), picker(fog, "No fog")];
  const showFloors = picker(floor, "Agent's floor", (height) => `Floor at ${height}`);

  const showLegend = renderer(byId("legend"), ({ counts, named, range }) => [
    ...counts.map(([kind, count]) =>
      el(
        "span",
        {},
        kindDot(shown.scene, kind),
        el("span", { class: "clipped" }, kind),
        `× ${counted(count)}`,
      ),
    ),
    ...named.map(([name, shape, { light, dark }]) =>
      el(
        "span",
        {},
        el("span", { class: `swatch ${shape}`, style: { "--light": light, "--dark": dark } }),
        el("span", { class: "clipped" }, name),
      ),
    ),
    range &&
      el("span", {}, influence.value, el("span", {}, range[0]), el("span", { class: "ramp" }), range[1]),
  ]);

  return {
    redraw,
    fit,
    zoom,
    follow,

    /** Brings this agent into view, once it is shown as selected. */
    reveal(id) {
      revealing = id;
      if (id !== null) floor.value = "";
    },

    /** What to ask of inspect.frame. */
    wanted(scene) {
      return {
        view: shown && camera.width ? camera.view() : undefined,
        layers: [...layers].filter((layer) => layer in SHAPE_LAYERS),
        floor: floor.value ? Number(floor.value) : undefined,
        fog: scene.factions.includes(fog.value) ? fog.value : undefined,
        influence: scene.influences.includes(influence.value) ? influence.value : undefined,
      };
    },

    show({ scene, map, frame, selected }) {
      // A world with no map has no edge, so the ground grows as its agents roam.
      const bounds = map
        ? scene.bounds
        : frame.enclosing(shown?.scene === scene ? shown.bounds : scene.bounds);
      shown = { scene, bounds, map, frame, selected: frame.find(selected) };
      showInfluences(scene.influences);
      showFactions(scene.factions);
      showFloors(map?.floors?.map(String) ?? []);
      byId("layer-links").hidden = !map?.link_sets.length;
      showLegend({
        revision: scene.revision,
        counts: frame.casts.map((cast) => [cast.kind, cast.ids.length]),
        named: namedIn(map),
        range:
          frame.influence && [frame.influence.low, frame.influence.high].map((end) => +end.toPrecision(3)),
      });
      aim();
      redraw();
    },
  };
}
