// A grid of squares or hexes: where its cells are, and how they are filled.

// Hexes narrower than this, in pixels, are drawn as a stretched picture, which is far quicker.
const LEAST_HEX = 9;

const pictures = new WeakMap();

function centreOf({ hexes, first, step, shift }, column, row) {
  const moved = hexes ? (hexes === "flat" ? column : row) & 1 : 0;
  return [first[0] + column * step[0] + moved * shift[0], first[1] + row * step[1] + moved * shift[1]];
}

const roughly = ({ first, step }, point) => point.map((at, axis) => Math.round((at - first[axis]) / step[axis]));

/** The cell that a point is in, counted row by row, or undefined outside the grid. */
export function cellAt(grid, x, y) {
  const [left, top] = roughly(grid, [x, y]);
  let [found, least] = [undefined, Infinity];
  for (let row = top - 1; row <= top + 1; row++) {
    for (let column = left - 1; column <= left + 1; column++) {
      const [cx, cy] = centreOf(grid, column, row);
      const gap = Math.hypot(cx - x, cy - y);
      if (gap >= least) continue;
      const inside = column >= 0 && row >= 0 && column < grid.width && row < grid.height;
      [found, least] = [inside ? row * grid.width + column : undefined, gap];
    }
  }
  return found;
}

/** Fills each cell with `colors[values[cell]]`, if there is one. `outline` is a colour for the edges of hexes. */
export function fillCells(pen, camera, grid, values, colors, outline) {
  const size = grid.cell_size * camera.scale;
  if (grid.hexes && size >= LEAST_HEX) return fillHexes(pen, camera, grid, values, colors, outline);
  const key = colors.join();
  if (pictures.get(values)?.key !== key) pictures.set(values, { key, image: picture(grid, values, colors) });
  pen.save();
  pen.translate(
    camera.screenX(grid.first[0] + grid.shift[0] / 2),
    camera.screenY(grid.first[1] + grid.shift[1] / 2),
  );
  pen.scale(grid.step[0] * camera.scale, grid.step[1] * camera.scale * camera.flip);
  pen.imageSmoothingEnabled = size < 1;
  pen.drawImage(pictures.get(values).image, -0.5, -0.5);
  pen.restore();
}

function picture({ width, height }, values, colors) {
  const swatches = new OffscreenCanvas(256, 1).getContext("2d");
  colors.forEach((color, i) => {
    if (!color) return;
    swatches.fillStyle = color;
    swatches.fillRect(i, 0, 1, 1);
  });
  const words = new Uint32Array(swatches.getImageData(0, 0, 256, 1).data.buffer);
  const pixels = new Uint32Array(values.length);
  for (let i = 0; i < values.length; i++) pixels[i] = words[values[i]];
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width), 0, 0);
  return canvas;
}

function fillHexes(pen, camera, grid, values, colors, outline) {
  const [x0, y0, x1, y1] = camera.view();
  const [one, other] = [roughly(grid, [x0, y0]), roughly(grid, [x1, y1])];
  const [[left, right], [top, bottom]] = [grid.width, grid.height].map((count, axis) => [
    Math.max(Math.min(one[axis], other[axis]) - 1, 0),
    Math.min(Math.max(one[axis], other[axis]) + 1, count - 1),
  ]);
  const reach = (grid.cell_size * camera.scale) / Math.sqrt(3);
  const corners = [0, 1, 2, 3, 4, 5].map((n) => {
    const angle = ((n + (grid.hexes === "flat" ? 0 : 0.5)) * Math.PI) / 3;
    return [reach * Math.cos(angle), reach * Math.sin(angle)];
  });
  Object.assign(pen, { strokeStyle: outline, lineWidth: 0.5 });
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) {
      const color = colors[values[row * grid.width + column]];
      if (!color) continue;
      const [x, y] = centreOf(grid, column, row);
      pen.beginPath();
      for (const [dx, dy] of corners) pen.lineTo(camera.screenX(x) + dx, camera.screenY(y) + dy);
      pen.closePath();
      pen.fillStyle = color;
      pen.fill();
      if (outline) pen.stroke();
    }
  }
}
