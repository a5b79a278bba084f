// Pan and zoom for a drawing in an SVG element, by pointer, wheel and keyboard.

const MARGIN = 10;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function createViewport(surface, content) {
  let [x, y, scale] = [0, 0, 1];
  let size = { width: 1, height: 1 };
  let steered = false;

  function apply() {
    const { width, height } = surface.getBoundingClientRect();
    x = clamp(x, 60 - size.width * scale, width - 60);
    y = clamp(y, 60 - size.height * scale, height - 60);
    content.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  function pan(dx, dy) {
    [x, y, steered] = [x + dx, y + dy, true];
    apply();
  }

  function zoom(factor, atX = surface.clientWidth / 2, atY = surface.clientHeight / 2) {
    const ratio = clamp(scale * factor, 0.05, 3) / scale;
    scale *= ratio;
    pan((atX - x) * (1 - ratio), (atY - y) * (1 - ratio));
  }

  /** Shows as much as can be shown at no less than the scale `least`. */
  function fit(least = 0.05) {
    const [width, height] = [surface.clientWidth - 2 * MARGIN, surface.clientHeight - 2 * MARGIN];
    const across = clamp(width / size.width, Math.min(least, 0.75), 1.15);
    const whole = Math.min(across, height / size.height);
    scale = whole >= least ? whole : Math.min(across, 1);
    x = MARGIN + Math.max(0, (width - size.width * scale) / 2);
    y = MARGIN;
    steered = false;
    apply();
  }

  /** Brings a box into view, unless the user has chosen the view. */
  function follow(box) {
    const [top, room] = [y + box.y * scale, surface.clientHeight];
    if (steered || (top >= 0 && top + box.header * scale <= room)) return;
    y = clamp(room / 2 - box.y * scale, Math.min(MARGIN, room - MARGIN - size.height * scale), MARGIN);
    apply();
  }

  surface.addEventListener("pointerdown", (event) => surface.setPointerCapture(event.pointerId));
  surface.addEventListener("pointermove", (event) => {
    if (surface.hasPointerCapture(event.pointerId)) pan(event.movementX, event.movementY);
  });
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

  return { zoom, fit, follow, isSteered: () => steered, hold: (drawing) => (size = drawing) };
}
