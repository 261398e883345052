/** Axes and colour bars. */

import { number, ticks } from "../format";
import { endLabels, type Scale } from "../state/colors";
import type { Point } from "./geometry";
import type { Orbit } from "./orbit";
import { at, type Box, type Painter } from "./painter";

/** The ramps are smooth, and a stop for each of their colours would take long. */
const GRADIENT_STOPS = 32;

/** Axes along the left and bottom of `box`; `valueAt` maps a pixel to its two values. */
export function drawAxes(
  painter: Painter,
  box: Box,
  names: string[],
  valueAt: (pixel: Point) => Point,
) {
  const { ctx, theme } = painter;
  const [right, bottom] = [box.x + box.width, box.y + box.height];
  const [low, high] = [valueAt([box.x, bottom]), valueAt([right, box.y])];
  painter.stroke(theme.line, 1, () => {
    painter.line([box.x, bottom], [right, bottom]);
    if (names.length > 1) painter.line([box.x, box.y], [box.x, bottom]);
  });
  const drawAxis = (axis: number, length: number, side: 1 | -1) => {
    for (const value of ticks(low[axis], high[axis], length / 45)) {
      const along = (length * (value - low[axis])) / (high[axis] - low[axis]);
      if (along + ctx.measureText(number(value)).width / 2 > length + 6) continue;
      painter.stroke(theme.muted, 1, () => painter.line([along, 0], [along, 3 * side]));
      painter.text(number(value), [along, 11 * side], "center");
    }
    painter.text(names[axis], [length / 2, 25 * side], "center", length, theme.ink);
  };
  ctx.save();
  ctx.translate(box.x, bottom);
  drawAxis(0, box.width, 1);
  ctx.rotate(-Math.PI / 2);
  if (names.length > 1) drawAxis(1, box.height, -1);
  ctx.restore();
}

/** Three short named lines in the lower left corner that turn with the view. */
export function drawCompass(painter: Painter, orbit: Orbit, names: string[]): void {
  const origin: Point = [34, painter.height - 34];
  const tips = orbit.turn([1, 0, 0, 0, 1, 0, 0, 0, 1]);
  const taken: number[] = [];
  names.forEach((name, axis) => {
    if (!name) return;
    const [x, y] = at(tips, axis);
    const tip: Point = [origin[0] + 22 * x, origin[1] - 22 * y];
    painter.stroke(painter.theme.muted, 1.2, () => painter.line(origin, tip));
    const width = Math.min(painter.ctx.measureText(name).width, painter.width / 2);
    const left = Math.max(4, x > 0.3 ? tip[0] + 4 : tip[0] - (x < -0.3 ? width + 4 : width / 2));
    let level = tip[1] - (x > 0.3 ? 0 : 8 * Math.sign(y || -1));
    while (taken.some((other) => Math.abs(other - level) < 12)) level += 2;
    taken.push(level);
    painter.fill(
      painter.theme.paper,
      () => painter.ctx.rect(left - 1, level - 6, width + 2, 12),
      0.7,
    );
    painter.text(name, [left, level], "left", painter.width / 2);
  });
}

/** One line of coloured dots with their names, for as many as fit into `box`. */
export function drawKey(painter: Painter, box: Box, entries: [name: string, color: string][]) {
  const widths = entries.map(([name]) => 16 + painter.ctx.measureText(name).width);
  const total = (count: number) =>
    widths.slice(0, count).reduce((sum, width) => sum + width, count < entries.length ? 16 : 0);
  let shown = entries.length;
  while (shown > 1 && total(shown) > box.width) shown--;
  let x = box.x + Math.max(0, box.width - total(shown)) / 2;
  const y = box.y + box.height / 2;
  const room = box.width - (shown < entries.length ? 32 : 16);
  entries.slice(0, shown).forEach(([name, color], i) => {
    painter.dot([x + 4, y], 3.5, color);
    painter.text(name, [x + 10, y], "left", room);
    x += Math.min(widths[i], room + 16);
  });
  if (shown < entries.length) painter.text(`+${entries.length - shown}`, [x - 2, y], "left");
}

/** A bar across the middle of `box`, with its end values on either side. */
export function drawColorBar(painter: Painter, box: Box, scale: Scale): void {
  const { colors } = scale;
  const ends = endLabels(scale);
  const room = Math.max(...ends.map((text) => painter.ctx.measureText(text).width)) + 5;
  const width = Math.max(8, Math.min(box.width * 0.55, box.width - 2 * room));
  const [left, middle] = [box.x + (box.width - width) / 2, box.y + box.height / 2];
  const gradient = painter.ctx.createLinearGradient(left, 0, left + width, 0);
  for (let stop = 0; stop <= GRADIENT_STOPS; stop++) {
    const share = stop / GRADIENT_STOPS;
    gradient.addColorStop(share, colors[Math.round(share * (colors.length - 1))].css);
  }
  painter.ctx.fillStyle = gradient;
  painter.ctx.fillRect(left, middle - 4, width, 8);
  painter.text(ends[0], [left - 4, middle], "right");
  painter.text(ends[1], [left + width + 4, middle], "left");
}
