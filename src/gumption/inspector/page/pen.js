// Lines on the map's canvas.

export function trace(pen, camera, points, closed = false) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(camera.screenX(x), camera.screenY(y));
  if (closed) pen.closePath();
}

export function stroke(pen, color, width) {
  pen.strokeStyle = color;
  pen.lineWidth = width;
  pen.stroke();
}
