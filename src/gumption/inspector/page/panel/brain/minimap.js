// The whole diagram in small, with the part in view outlined. Pressing or dragging on it moves the view.

import { svg } from "../../dom.js";

const [WIDTH, HEIGHT] = [150, 110];
const outline = (shapes) => shapes.map((s) => `M${s.x} ${s.y}h${s.width}v${s.height}h${-s.width}z`).join("");

export function createMinimap(moveTo) {
  const [all, running, found, seen] = ["all", "running", "found", "seen"].map((name) =>
    svg("path", { class: `is-${name}` }),
  );
  const root = svg(
    "svg",
    { class: "p-minimap", preserveAspectRatio: "none", role: "img", "aria-label": "Minimap" },
    [all, running, found, seen],
  );
  let size = { width: 0, height: 0 };

  function move(event) {
    if (event.type === "pointerdown") root.setPointerCapture(event.pointerId);
    if (!root.hasPointerCapture(event.pointerId)) return;
    moveTo(new DOMPoint(event.clientX, event.clientY).matrixTransform(root.getScreenCTM().inverse()));
  }
  root.addEventListener("pointerdown", move);
  root.addEventListener("pointermove", move);

  function hold(drawing) {
    size = drawing;
    const scale = Math.min(WIDTH / size.width, HEIGHT / size.height);
    root.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
    root.setAttribute("width", Math.max(44, size.width * scale));
    root.setAttribute("height", Math.max(44, size.height * scale));
    all.setAttribute("d", outline([...drawing.shapes.values()]));
  }

  function look(view) {
    const { x, y, width, height } = view;
    seen.setAttribute("d", outline([view]));
    root.toggleAttribute("hidden", x <= 0 && y <= 0 && x + width >= size.width && y + height >= size.height);
  }

  return {
    root,
    hold,
    look,
    markRunning: (shapes) => running.setAttribute("d", outline(shapes)),
    markFound: (shapes) => found.setAttribute("d", outline(shapes)),
  };
}
