// Editing by pointer and keys: a click selects, a state's handle draws a transition, and the selected box can be moved.

import { svg } from "../../dom.js";
import { lineage } from "./model.js";
import { isState, startsWith } from "./operations.js";
import { isNode } from "./schemas.js";

/** Gives a function that outlines the selected part, to be called when that or the drawing has changed. */
export function attachGestures(canvas, sheet) {
  const { surface, content } = canvas;
  const guide = svg("path", { class: "p-guide" });
  let [selected, drag] = [null, null];

  const pointOf = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(content.getScreenCTM().inverse());
  const boxesUnder = (event) => {
    const part = canvas.partAt(document.elementFromPoint(event.clientX, event.clientY));
    return part?.role ? [...lineage(part)] : [];
  };
  const outline = ({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`;

  function aimTransition(event) {
    const chart = [...lineage(drag.from)].find((box) => box.role === "chart").source.node;
    const to = boxesUnder(event).find(({ source }) => source.state && source.node === chart);
    const [start, end] = [pointOf(drag.start), pointOf(event)];
    return {
      line: `M${start.x} ${start.y}L${end.x} ${end.y}${to ? outline(canvas.drawn().shapes.get(to)) : ""}`,
      drop: to && (() => sheet.connect(drag.from, to)),
    };
  }

  /** A node or action goes before or after one in a list, and a state goes into a state or its chart. */
  function aimMove(event) {
    const at = sheet.place();
    for (const box of boxesUnder(event)) {
      const [target, shape] = [sheet.placeOf(box), canvas.drawn().shapes.get(box)];
      if (target?.document !== at.document) continue;
      if (startsWith(target.path, at.path)) break;
      if (isState(at.path)) {
        if (box.stem && box.role !== "chart") continue;
        if (box.source.node !== drag.from.source.node) break;
        const to = [...target.path, ...(box.role === "chart" ? ["chart"] : []), "states", at.path.at(-1)];
        return startsWith(to, at.path) ? {} : { line: outline(shape), drop: () => sheet.move(to) };
      }
      const isAlike = isNode(at.schema) ? isNode(target.schema) : target.path.at(-2) === at.path.at(-2);
      if (!isAlike || typeof target.path.at(-1) !== "number") break;
      const after = pointOf(event).y > shape.y + shape.height / 2;
      const to = target.path.with(-1, target.path.at(-1) + after);
      const y = after ? shape.y + shape.span.height + 3 : shape.y - 3;
      return { line: `M${shape.x} ${y}h${shape.width}`, drop: () => sheet.move(to) };
    }
    return {};
  }

  // While capturing, so that the viewport sees that the press is taken and does not pan.
  surface.addEventListener(
    "pointerdown",
    (event) => {
      const from = canvas.partAt(event.target);
      if (event.button || !sheet.canEdit() || !sheet.placeOf(from) || event.target.closest(".p-folder")) return;
      if (event.target.closest(".p-handle")) drag = { from, start: event, aim: aimTransition };
      else if (from === selected && from.role && from.role !== "chart") drag = { from, start: event, aim: aimMove };
      else return;
      event.preventDefault();
      surface.focus();
      surface.setPointerCapture(event.pointerId);
    },
    true,
  );
  surface.addEventListener("pointermove", (event) => {
    if (!drag) return;
    if (!drag.aimed && Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) < 6) return;
    drag.aimed = drag.aim(event);
    guide.setAttribute("d", drag.aimed.line ?? "");
    content.append(guide);
  });
  surface.addEventListener("pointerup", () => drag?.aimed?.drop?.());
  surface.addEventListener("lostpointercapture", endDrag);

  function endDrag() {
    drag = null;
    guide.remove();
  }

  surface.addEventListener("click", ({ target }) => {
    const part = canvas.partAt(target);
    if (!part || target.closest(".p-folder")) return;
    canvas.viewport.steer(true);
    sheet.select(part);
  });
  surface.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && drag) endDrag();
    else if (event.key === "Escape" && !sheet.root.hidden) sheet.select(null);
    else if (event.key === "Enter") sheet.select(canvas.drawn()?.model.root);
    else if (event.key === "Delete" || event.key === "Backspace") sheet.erase();
    else return;
    event.stopPropagation();
  });

  let revealed = null;
  return function markSelected() {
    const [at, drawn] = [sheet.place(), canvas.drawn()];
    if (!drawn) return;
    surface.classList.toggle("editable", Boolean(sheet.canEdit()));
    const find = (place) => [...drawn.elements.keys()].find((part) => isAt(part, place));
    const isAt = (part, { document, path }) => {
      const other = sheet.placeOf(part);
      return other?.document === document && other.path.length === path.length && startsWith(other.path, path);
    };
    selected = at && find(at);
    for (const element of surface.querySelectorAll(".selected")) element.classList.remove("selected");
    drawn.elements.get(selected ?? (at?.from && find(at.from)))?.classList.add("selected");
    if (selected && (revealed?.at !== at || revealed.model !== drawn.model)) canvas.keepInView(selected);
    revealed = { at, model: drawn.model };
  };
}
