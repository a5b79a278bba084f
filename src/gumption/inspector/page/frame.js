// An answer of inspect.frame, with its columns unpacked.

import { unpack } from "./rpc.js";

export class Frame {
  #places;

  constructor({ casts, shapes, influence, fog, floor }, scene) {
    Object.assign(this, { shapes, influence, floor, fog: fog && unpack(fog, Uint8Array) });
    this.casts = casts.map((cast) => {
      const index = Math.max(
        scene.kinds.findIndex((kind) => kind.name === cast.kind),
        0,
      );
      return {
        kind: cast.kind,
        index,
        thinks: scene.kinds[index]?.thinks,
        aloft: scene.kinds[index]?.aloft ?? false,
        radius: scene.kinds[index]?.radius ?? 0,
        ids: unpack(cast.ids, Float64Array),
        pos: unpack(cast.pos, Float32Array),
        facing: cast.facing && unpack(cast.facing, Float32Array),
        elsewhere: unpack(cast.elsewhere ?? "", Uint8Array),
        matches: cast.matches === null ? null : unpack(cast.matches, Uint8Array),
        labels: cast.labels,
        label: unpack(cast.label ?? "", Uint16Array),
      };
    });
  }

  /** The least box that holds both this one and every entity. */
  enclosing([x0, y0, x1, y1]) {
    for (const { pos } of this.casts) {
      for (let i = 0; i < pos.length; i += 2) {
        if (!Number.isFinite(pos[i] + pos[i + 1])) continue;
        x0 = Math.min(x0, pos[i]);
        x1 = Math.max(x1, pos[i]);
        y0 = Math.min(y0, pos[i + 1]);
        y1 = Math.max(y1, pos[i + 1]);
      }
    }
    return [x0, y0, x1, y1];
  }

  /** `{cast, row}`, or undefined for an entity that is not on the map at this tick. */
  find(id) {
    if (id === null || id === undefined) return undefined;
    if (!this.#places) {
      this.#places = new Map();
      for (const cast of this.casts) cast.ids.forEach((each, row) => this.#places.set(each, { cast, row }));
    }
    return this.#places.get(id);
  }
}
