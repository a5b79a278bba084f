// Draws one frame of the map on a canvas.

import { paintFog, paintGround, paintLinks } from "./ground.js";
import { stroke, trace } from "./pen.js";
import { unpack } from "./rpc.js";
import { series, token } from "./theme.js";

const TURN = 2 * Math.PI;
// Past these numbers on the screen, detail is clutter, and slow.
const MOST_DETAILED = 1500;
const MOST_LABELS = 80;

const rasters = new WeakMap();

export function paint(pen, camera, { bounds, map, frame, selected, layers }) {
  pen.lineJoin = pen.lineCap = "round";
  pen.font = `11px ${token("--font")}`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  paintGround(pen, camera, bounds, map, frame.floor);
  if (frame.influence) paintCells(pen, camera, frame.influence, "--heat", (level) => level * 0.65);
  if (map && layers.has("links")) paintLinks(pen, camera, map, frame.floor);
  paintShapes(pen, camera, frame, selected, layers);
  const seen = frame.casts.map((cast) => onScreen(camera, cast));
  pen.globalAlpha = 0.2;
  frame.casts.forEach((cast, i) => {
    if (!cast.elsewhere.length) return;
    const faint = seen[i].filter((row) => cast.elsewhere[row]);
    paintCast(pen, camera, cast, faint, false);
    seen[i] = seen[i].filter((row) => !cast.elsewhere[row]);
  });
  pen.globalAlpha = 1;
  const count = seen.reduce((sum, rows) => sum + rows.length, 0);
  for (const aloft of [false, true]) {
    frame.casts.forEach((cast, i) => {
      if (cast.aloft === aloft) paintCast(pen, camera, cast, seen[i], count <= MOST_DETAILED);
    });
  }
  if (frame.fog && map?.type === "grid") paintFog(pen, camera, map, frame.fog);

  const taken = [];
  if (selected) {
    const { cast, row } = selected;
    pen.beginPath();
    pen.arc(...place(camera, cast, row), radiusOf(camera, cast) + 4, 0, TURN);
    stroke(pen, token("--floor"), 6);
    stroke(pen, token("--text"), 2);
    paintLabel(pen, camera, cast, row, taken, true);
  }
  if (layers.has("labels") && count <= MOST_LABELS) {
    frame.casts.forEach((cast, i) =>
      seen[i].forEach((row) => paintLabel(pen, camera, cast, row, taken, false)),
    );
  }
}

export const place = (camera, { pos }, row) => [
  camera.screenX(pos[2 * row]),
  camera.screenY(pos[2 * row + 1]),
];
export const labelOf = (cast, row) => cast.labels[cast.label[row]] ?? "";

export function radiusOf(camera, cast) {
  return Math.max(cast.radius * camera.scale, cast.ids.length > 300 ? 1.25 : 5);
}

function onScreen(camera, cast) {
  const [rows, margin, { pos }] = [[], radiusOf(camera, cast), cast];
  for (let row = 0; row < cast.ids.length; row++) {
    if (camera.sees(camera.screenX(pos[2 * row]), camera.screenY(pos[2 * row + 1]), margin)) rows.push(row);
  }
  return rows;
}

/** A grid in one colour, each cell as opaque as `alpha` says of its byte. */
function paintCells(pen, camera, grid, name, alpha) {
  if (!grid.width || !grid.height) return;
  if (!rasters.has(grid)) rasters.set(grid, new Map());
  const [kept, color] = [rasters.get(grid), token(name)];
  if (!kept.has(color)) kept.set(color, raster(grid, color, alpha));
  const [wide, high = wide] = [grid.cell_size].flat().map((size) => size * camera.scale);
  pen.save();
  pen.translate(camera.screenX(grid.origin[0]), camera.screenY(grid.origin[1]));
  pen.scale(wide, high * camera.flip);
  pen.imageSmoothingEnabled = wide < 1;
  pen.drawImage(kept.get(color), 0, 0);
  pen.restore();
}

function raster({ width, height, cells }, color, alpha) {
  const canvas = new OffscreenCanvas(width, height);
  const pen = canvas.getContext("2d");
  const image = pen.createImageData(width, height);
  unpack(cells, Uint8Array).forEach((value, i) => (image.data[4 * i + 3] = alpha(value)));
  pen.putImageData(image, 0, 0);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = color;
  pen.fillRect(0, 0, width, height);
  return canvas;
}

function paintShapes(pen, camera, frame, selected, layers) {
  const selectedId = selected?.cast.ids[selected.row];
  for (const shape of frame.shapes) {
    if (!layers.has(shape.layer)) continue;
    const mine = selected && shape.entity === selectedId;
    // A path takes its agent's colour. That of a cone or a memory already tells the agent's awareness.
    const owner = shape.layer === "paths" && frame.find(shape.entity);
    const color = owner ? token(series(owner.cast.index)) : shape.color;
    pen.fillStyle = color;
    const [x, y] = [camera.screenX(shape.points[0]?.[0]), camera.screenY(shape.points[0]?.[1])];
    if (shape.type === "text") {
      haloed(pen, shape.text, x, y, color);
      continue;
    }
    if (shape.type === "circle") {
      pen.beginPath();
      pen.arc(x, y, Math.max(shape.radius * camera.scale, 1), 0, TURN);
    } else trace(pen, camera, shape.points, shape.type === "polygon");
    if (shape.type === "polygon" || shape.type === "circle") {
      pen.globalAlpha = mine ? 0.3 : 0.16;
      pen.fill();
    }
    const cone = shape.layer === "cones";
    pen.globalAlpha = mine || shape.layer === "game" ? 0.9 : 0.5;
    pen.setLineDash(shape.layer === "paths" || shape.layer === "memories" ? [3, 4] : []);
    if (mine || !cone) stroke(pen, color, cone ? 0.75 : 1.5);
    pen.globalAlpha = 1;
    pen.setLineDash([]);
  }
}

function paintCast(pen, camera, cast, rows, detailed) {
  const [radius, color] = [radiusOf(camera, cast), token(series(cast.index))];
  pen.fillStyle = color;
  for (const row of rows) {
    const [x, y] = place(camera, cast, row);
    if (!detailed && radius < 3) {
      pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      continue;
    }
    pen.beginPath();
    if (cast.thinks) pen.arc(x, y, radius, 0, TURN);
    else
      for (const [dx, dy] of [
        [1, 0],
        [0, 1],
        [-1, 0],
        [0, -1],
      ])
        pen.lineTo(x + dx * radius * 1.2, y + dy * radius * 1.2);
    if (cast.aloft) stroke(pen, token("--text"), 3);
    pen.fill();
    if (!detailed || !cast.facing || !cast.thinks || radius < 3) continue;
    const angle = Math.atan2(cast.facing[2 * row + 1] * camera.flip, cast.facing[2 * row]);
    pen.beginPath();
    for (const [turn, reach] of [
      [-0.9, 1],
      [0, 1.7],
      [0.9, 1],
    ]) {
      pen.lineTo(x + Math.cos(angle + turn) * radius * reach, y + Math.sin(angle + turn) * radius * reach);
    }
    pen.fill();
  }
}

/** Leaves out a label that would cover one already `taken`. */
function paintLabel(pen, camera, cast, row, taken, strong) {
  const text = labelOf(cast, row).slice(0, 40);
  if (!text) return;
  const [x, centre] = place(camera, cast, row);
  const y = centre - radiusOf(camera, cast) - 14;
  const half = pen.measureText(text).width / 2 + 5;
  if (taken.some((other) => Math.abs(other.y - y) < 15 && Math.abs(other.x - x) < other.half + half)) return;
  taken.push({ x, y, half });
  if (!strong) return haloed(pen, text, x, y + 4, token("--text"));
  pen.beginPath();
  pen.roundRect(x - half, y - 9, 2 * half, 17, 4);
  pen.fillStyle = token("--text");
  pen.fill();
  pen.fillStyle = token("--surface");
  pen.fillText(text, x, y);
}

function haloed(pen, text, x, y, color) {
  Object.assign(pen, { strokeStyle: token("--floor"), lineWidth: 3, fillStyle: color });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
