// Between the world's ground plane and the canvas's CSS pixels.

import { clamp } from "./dom.js";

const MARGIN = 12;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  width = 0;
  height = 0;
  flip = 1;
  /** Until the user pans or zooms, the whole map is kept in view. */
  fitted = true;
  #whole = 1;

  fit([x0, y0, x1, y1]) {
    const across = Math.max(this.width - 2 * MARGIN, 1) / (x1 - x0 || 1);
    const down = Math.max(this.height - 2 * MARGIN, 1) / (y1 - y0 || 1);
    this.scale = this.#whole = Math.min(across, down);
    [this.x, this.y, this.fitted] = [(x0 + x1) / 2, (y0 + y1) / 2, true];
  }

  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  screenY(y) {
    return (y - this.y) * this.scale * this.flip + this.height / 2;
  }

  world(px, py) {
    return [
      this.x + (px - this.width / 2) / this.scale,
      this.y + (py - this.height / 2) / this.scale / this.flip,
    ];
  }

  sees(px, py, margin = 0) {
    return px >= -margin && py >= -margin && px <= this.width + margin && py <= this.height + margin;
  }

  centre(x, y) {
    [this.x, this.y, this.fitted] = [x, y, false];
  }

  pan(dx, dy) {
    this.centre(this.x - dx / this.scale, this.y - dy / this.scale / this.flip);
  }

  /** The point under (px, py) stays where it is. */
  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const [x, y] = this.world(px, py);
    this.scale = clamp(this.scale * factor, this.#whole / 50, this.#whole * 1000);
    this.pan(px - this.screenX(x), py - this.screenY(y));
  }

  view() {
    const [across, down] = [this.width / 2 / this.scale, this.height / 2 / this.scale];
    return [this.x - across, this.y - down, this.x + across, this.y + down];
  }
}
