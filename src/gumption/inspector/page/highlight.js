// Picks out on the map the agents that the filter matches.

import { place, radiusOf } from "./paint.js";
import { series, token } from "./theme.js";

const MOST_RINGED = 400;

export function paintMatches(pen, camera, frame) {
  if (!frame.casts.some((cast) => cast.matches)) return;
  pen.globalAlpha = 0.55;
  pen.fillStyle = token("--bg");
  pen.fillRect(0, 0, camera.width, camera.height);
  pen.globalAlpha = 1;
  const found = frame.casts.map((cast) =>
    [...cast.matches.keys()].filter(
      (row) => cast.matches[row] && !cast.elsewhere[row] && camera.sees(...place(camera, cast, row), 20),
    ),
  );
  const ringed = found.flat().length <= MOST_RINGED;
  Object.assign(pen, { strokeStyle: token("--heat"), lineWidth: 1.5 });
  frame.casts.forEach((cast, i) => {
    const radius = Math.max(radiusOf(camera, cast), 1.5);
    pen.fillStyle = token(series(cast.index));
    for (const row of found[i]) {
      const [x, y] = place(camera, cast, row);
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      if (!ringed) continue;
      pen.beginPath();
      pen.arc(x, y, radius + 2, 0, 2 * Math.PI);
      pen.stroke();
    }
  });
}
