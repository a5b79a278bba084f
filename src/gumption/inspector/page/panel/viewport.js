// Pan and zoom for a drawing in an SVG element, by pointer, wheel and keyboard.

import { clamp } from "../dom.js";

const MARGIN = 12;
const SMALLEST = 0.01;

/** `moved` is told which part of the drawing is in view. */
export function createViewport(surface, content, moved) {
  let [x, y, scale] = [0, 0, 1];
  let size = { width: 1, height: 1 };
  let steered = false;
  let fitted = "";
  const roomNow = () => `${surface.clientWidth} ${surface.clientHeight}`;

  function apply() {
    const { width, height } = surface.getBoundingClientRect();
    if (!width) return;
    x = clamp(x, 60 - size.width * scale, width - 60);
    y = clamp(y, 60 - size.height * scale, height - 60);
    content.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    moved({ x: -x / scale, y: -y / scale, width: width / scale, height: height / scale });
  }

  function pan(dx, dy) {
    [x, y, steered] = [x + dx, y + dy, true];
    apply();
  }

  function zoom(factor, atX = surface.clientWidth / 2, atY = surface.clientHeight / 2) {
    const ratio = clamp(scale * factor, SMALLEST, 3) / scale;
    scale *= ratio;
    pan((atX - x) * (1 - ratio), (atY - y) * (1 - ratio));
  }

  /** Shows as much as can be shown at no less than the scale `least`. */
  function fit(least = SMALLEST) {
    const [width, height] = [surface.clientWidth - 2 * MARGIN, surface.clientHeight - 2 * MARGIN];
    scale = clamp(Math.min(width / size.width, height / size.height), least, 1.15);
    x = MARGIN + Math.max(0, (width - size.width * scale) / 2);
    y = MARGIN + Math.max(0, (height - size.height * scale) / 2);
    steered = false;
    apply();
  }

  /** Brings a shape into view, at no less than the scale `least`, without leaving the drawing's edges. */
  function reveal(shape, least = 0) {
    const zoomed = scale < least;
    scale = Math.max(scale, least);
    const along = (offset, start, length, whole, room) => {
      const [from, spare] = [offset + start * scale, room - whole * scale];
      if (!zoomed && from >= 0 && from + length * scale <= room) return offset;
      if (spare >= 2 * MARGIN) return spare / 2;
      return clamp(Math.max(MARGIN, (room - length * scale) / 2) - start * scale, spare - MARGIN, MARGIN);
    };
    x = along(x, shape.x, shape.width, size.width, surface.clientWidth);
    y = along(y, shape.y, shape.height, size.height, surface.clientHeight);
    apply();
  }

  /** After the surface has changed size, takes up empty room at one side while the other is cut off. */
  function resized() {
    if (!surface.clientWidth || fitted === roomNow()) return;
    fitted = roomNow();
    const along = (offset, whole, room) => {
      const far = room - whole * scale - MARGIN;
      return clamp(offset, Math.min(far, MARGIN), Math.max(far, MARGIN));
    };
    [x, y] = [along(x, size.width, surface.clientWidth), along(y, size.height, surface.clientHeight)];
    apply();
  }
  new ResizeObserver(resized).observe(surface);

  function resume(position) {
    ({ x, y, scale, steered } = position);
    fitted = roomNow();
    apply();
  }

  function centre(point) {
    pan(surface.clientWidth / 2 - point.x * scale - x, surface.clientHeight / 2 - point.y * scale - y);
  }

  // The pointer is captured only once it has moved, so that a click still reaches what is under it.
  let held = null;
  surface.addEventListener("pointerdown", (event) => (held = event.defaultPrevented ? null : event));
  surface.addEventListener("pointermove", (event) => {
    if (!held || !event.buttons) return;
    const [dx, dy] = [event.clientX - held.clientX, event.clientY - held.clientY];
    if (!surface.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < 4) return;
    surface.setPointerCapture(event.pointerId);
    held = event;
    pan(dx, dy);
  });
  surface.addEventListener("pointerup", () => (held = null));
  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const { left, top } = surface.getBoundingClientRect();
      const unit = event.deltaMode ? 30 : 1;
      const factor = Math.exp(-clamp(event.deltaY * unit, -40, 40) / 200);
      if (event.ctrlKey || event.metaKey) zoom(factor, event.clientX - left, event.clientY - top);
      else pan(-event.deltaX * unit, -event.deltaY * unit);
    },
    { passive: false },
  );
  const keys = {
    ArrowLeft: () => pan(40, 0),
    ArrowRight: () => pan(-40, 0),
    ArrowUp: () => pan(0, 40),
    ArrowDown: () => pan(0, -40),
    "+": () => zoom(1.25),
    "-": () => zoom(0.8),
  };
  surface.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    keys[event.key]();
  });

  return {
    zoom,
    fit,
    reveal,
    centre,
    resume,
    position: () => ({ x, y, scale, steered }),
    refresh: apply,
    shift: (dx, dy) => pan(dx * scale, dy * scale),
    steer: (byUser) => (steered = byUser),
    isSteered: () => steered,
    hold: (drawing) => (size = drawing),
  };
}
