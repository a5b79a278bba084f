// Draws the map under the agents, and the fog of war over them, and says what is at a point.

import { cellAt, fillCells } from "./cells.js";
import { clamp } from "./dom.js";
import { stroke, trace } from "./pen.js";
import { unpack } from "./rpc.js";
import { themed, token } from "./theme.js";

const MANY_LINKS = 60;
const PICK_PIXELS = 7;
const FOG = ["unexplored", "explored"];

/** An answer of inspect.map, with its columns unpacked. */
export function unpackMap(map) {
  if (!map) return null;
  const ends = (packed) => unpack(packed, Float64Array);
  return {
    ...map,
    cells: map.cells && unpack(map.cells, Uint8Array),
    terrain: map.terrain && unpack(map.terrain, Uint8Array),
    rough: map.cells && unpack(map.cells, Uint8Array).some((cost) => cost > 1),
    thin_walls: { opaque: ends(map.thin_walls.opaque), clear: ends(map.thin_walls.clear) },
    link_sets: map.link_sets.map((set) => ({ ...set, ends: ends(set.ends) })),
  };
}

const colorOf = (terrain) =>
  ["floor", "wall"].includes(terrain.name) ? token(`--${terrain.name}`) : themed(terrain);

export function paintGround(pen, camera, [x0, y0, x1, y1], map, floor) {
  if (map?.type === "grid") paintGrid(pen, camera, map);
  else {
    pen.fillStyle = token(["mesh", "floors"].includes(map?.type) ? "--wall" : "--floor");
    pen.fillRect(camera.screenX(x0), camera.screenY(y0), (x1 - x0) * camera.scale, (y1 - y0) * camera.scale);
  }
  if (map?.type === "mesh") paintMesh(pen, camera, map);
  if (map?.type === "graph") paintGraph(pen, camera, map);
  if (map?.type === "floors") paintFloor(pen, camera, map, floor);
  if (map) paintThinWalls(pen, camera, map);
  if (map) paintObstacles(pen, camera, map, floor);
}

/** Each place shows its highest ground up to `reach` above the floor, or else its lowest. */
function inDrawingOrder({ bands, reach }, floor) {
  const under = bands.filter(([height]) => height <= floor + reach);
  return [...bands.slice(under.length).reverse(), ...under];
}

const onFloor = ({ reach }, floor, low, high = low) => !reach || (low <= floor + reach && high >= floor - reach);
const obstaclesOn = (map, floor) => map.obstacles.filter(({ low, high }) => onFloor(map, floor, low, high));
const linkOnFloor = (map, floor, set, i) => set.heights[i]?.some((height) => onFloor(map, floor, height)) ?? true;

function paintFloor(pen, camera, map, floor) {
  const [colors, lower, higher] = [map.terrains.map(colorOf), token("--lower"), token("--higher")];
  const edge = token("--border");
  for (const [height, terrain, corners] of inDrawingOrder(map, floor)) {
    const rise = (height - floor) / map.reach;
    trace(pen, camera, corners, true);
    pen.fillStyle = colors[terrain];
    pen.fill();
    stroke(pen, edge, 1);
    pen.globalAlpha = Math.abs(rise) / (Math.abs(rise) + 1.2);
    pen.fillStyle = rise > 0 ? higher : lower;
    pen.fill();
    pen.globalAlpha = 1;
  }
}

function paintObstacles(pen, camera, map, floor) {
  pen.fillStyle = token("--obstacle");
  for (const { outline, opaque } of obstaclesOn(map, floor)) {
    trace(pen, camera, outline, true);
    pen.globalAlpha = opaque ? 1 : 0.45;
    pen.fill();
    pen.globalAlpha = 1;
    stroke(pen, pen.fillStyle, 1);
  }
}

function paintGrid(pen, camera, grid) {
  fillCells(pen, camera, grid, grid.terrain, grid.terrains.map(colorOf), token("--hex-edge"));
  if (!grid.rough) return;
  const shade = (cost) => token("--rough") + Math.round(60 + cost * 0.7).toString(16);
  const shades = Array.from({ length: 256 }, (_, cost) => (cost > 1 ? shade(cost) : null));
  fillCells(pen, camera, grid, grid.cells, shades);
}

function paintMesh(pen, camera, { polygons, patches, terrains }) {
  const fill = (corners, color, edge) => {
    trace(pen, camera, corners, true);
    pen.fillStyle = color;
    pen.fill();
    stroke(pen, edge, 1);
  };
  for (const corners of polygons) fill(corners, token("--floor"), token("--border"));
  for (const [number, corners] of patches) fill(corners, colorOf(terrains[number]), colorOf(terrains[number]));
}

function paintGraph(pen, camera, { links, points }) {
  for (const [from, to] of links) {
    trace(pen, camera, [points[from], points[to]]);
    stroke(pen, token("--wall"), 1.5);
  }
  pen.fillStyle = token("--wall");
  for (const [x, y] of points) pen.fillRect(camera.screenX(x) - 3, camera.screenY(y) - 3, 6, 6);
}

/** Each segment that may be on the screen: its ends in pixels, and its number. */
function* segments(camera, ends) {
  for (let i = 0; i < ends.length; i += 4) {
    const [ax, ay] = [camera.screenX(ends[i]), camera.screenY(ends[i + 1])];
    const [bx, by] = [camera.screenX(ends[i + 2]), camera.screenY(ends[i + 3])];
    if (camera.sees(ax, ay, Math.hypot(bx - ax, by - ay) + PICK_PIXELS)) yield [ax, ay, bx, by, i / 4];
  }
}

function paintThinWalls(pen, camera, map) {
  const width = map.cell_size ? clamp((map.cell_size * camera.scale) / 8, 1, 4) : 2;
  for (const [look, ends] of Object.entries(map.thin_walls)) {
    pen.setLineDash(look === "clear" ? [width, 2 * width] : []);
    for (const [ax, ay, bx, by] of segments(camera, ends)) {
      pen.beginPath();
      pen.moveTo(ax, ay);
      pen.lineTo(bx, by);
      stroke(pen, token(`--thin-${look}`), width);
    }
  }
  pen.setLineDash([]);
}

export function paintLinks(pen, camera, map, floor) {
  const sets = map.link_sets;
  const many = sets.reduce((sum, set) => sum + set.ids.length, 0) > MANY_LINKS;
  for (const set of sets) {
    pen.fillStyle = themed(set);
    for (const [ax, ay, bx, by, i] of segments(camera, set.ends)) {
      pen.globalAlpha = !linkOnFloor(map, floor, set, i) ? 0.12 : set.open ? (many ? 0.7 : 1) : 0.3;
      const [mx, my] = [(ax + bx) / 2, (ay + by) / 2 - (set.type === "jump" ? Math.abs(bx - ax) * 0.4 : 0)];
      const head = Math.min(many ? 7 : 10, Math.hypot(bx - ax, by - ay) / 2.5);
      pen.beginPath();
      pen.moveTo(ax, ay);
      pen.quadraticCurveTo(mx, my, bx, by);
      stroke(pen, pen.fillStyle, many ? 1 : 2);
      paintHead(pen, bx, by, Math.atan2(my - by, mx - bx), head);
      if (set.both_ways) paintHead(pen, ax, ay, Math.atan2(my - ay, mx - ax), head);
    }
  }
  pen.globalAlpha = 1;
}

function paintHead(pen, x, y, back, length) {
  pen.beginPath();
  pen.moveTo(x, y);
  for (const angle of [back - 0.45, back + 0.45]) {
    pen.lineTo(x + length * Math.cos(angle), y + length * Math.sin(angle));
  }
  pen.fill();
}

export function paintFog(pen, camera, grid, fog) {
  const colors = FOG.map((state) => token(`--${state}`));
  fillCells(pen, camera, grid, fog, colors);
}

/** What the legend names, as `[name, shape, {light, dark}]`. */
export function namedIn(map) {
  const entry = (name, shape, { light, dark }) => [name, shape, { light, dark }];
  const types = new Map(map?.link_sets.map((set) => [set.type, set]));
  return [
    ...(map?.terrains ?? []).filter((one) => one.used).map((one) => entry(one.name, "terrain", one)),
    ...[...types].map(([type, set]) => entry(type, "link", set)),
  ];
}

/** Words for the links that end at a pixel or else its named terrain, and for its fog. */
export function describe(camera, map, { fog, floor } = {}, px, py) {
  if (!map) return [];
  const links = [];
  for (const set of map.link_sets) {
    for (const [ax, ay, bx, by, i] of segments(camera, set.ends)) {
      if (Math.min(Math.hypot(ax - px, ay - py), Math.hypot(bx - px, by - py)) > PICK_PIXELS) continue;
      if (linkOnFloor(map, floor, set, i)) links.push(`${set.type} ${set.ids[i]}${set.open ? "" : " (shut)"}`);
    }
  }
  if (links.length) return links.length > 4 ? [...links.slice(0, 3), `${links.length - 3} more`] : links;
  const [x, y] = camera.world(px, py);
  const obstacle = obstaclesOn(map, floor).find(({ outline }) => holds(outline, x, y));
  if (obstacle) return [`obstacle ${obstacle.id}`];
  const band = map.bands && inDrawingOrder(map, floor).findLast(([, , corners]) => holds(corners, x, y));
  const cell = map.type === "grid" ? cellAt(map, x, y) : undefined;
  const number =
    band?.[1] ?? map.terrain?.[cell] ?? map.patches?.find(([, corners]) => holds(corners, x, y))?.[0];
  const terrain = map.terrains[number];
  const words = terrain?.used
    ? [terrain.name, terrain.cost ? `cost ${terrain.cost}` : "impassable", terrain.opaque && "opaque"]
    : [];
  return [...words, band && `height ${+band[0].toFixed(1)}`, FOG[fog?.[cell]]].filter(Boolean);
}

/** Whether a convex polygon holds a point. */
function holds(corners, x, y) {
  const sides = corners.map(([ax, ay], i) => {
    const [bx, by] = corners[(i + 1) % corners.length];
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax);
  });
  return sides.every((side) => side >= 0) || sides.every((side) => side <= 0);
}
