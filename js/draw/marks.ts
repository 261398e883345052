/** Marks that the grid and the map both lay over their nodes. */

import type { Indices } from "../protocol";
import type { Snapshot } from "../state/snapshot";
import type { Crossing } from "./crossings";
import type { Point } from "./geometry";
import type { Box, Painter } from "./painter";

type Place = (index: number) => Point;
/** Where the line between two places crosses the edge of a flat map. */
type Cut = (from: number, to: number) => Crossing | null;

/** More marks than this would hide the map, and take long to draw. */
const MOST_CROSSES = 1500;
const MOST_BOLD_TWISTS = 80;

/** Whether there are too many nodes without rows to cross them out. */
export function mostlyDead(snapshot: Snapshot): boolean {
  return snapshot.hits().value.filter((rows) => rows === 0).length > MOST_CROSSES;
}

/** Trace a line, in two parts if it crosses the map's edge. */
function traceLine(painter: Painter, from: Point, to: Point, crossing?: Crossing | null): void {
  painter.line(from, crossing?.[0] ?? to);
  if (crossing) painter.line(crossing[1], to);
}

/** Cross out the nodes without rows, and join each twisted pair. */
export function drawTrust(
  painter: Painter,
  snapshot: Snapshot,
  node: Place,
  size: number,
  cut?: Cut,
): void {
  const { twists } = snapshot.frame;
  for (const [i, rows] of mostlyDead(snapshot) ? [] : snapshot.hits().value.entries()) {
    if (rows === 0)
      painter.bold(painter.theme.ink, Math.min(1.2, size / 3), () => painter.cross(node(i), size));
  }
  const crowding = twists.length / 2 / MOST_BOLD_TWISTS;
  for (let i = 0; i < twists.length; i += 2) {
    const [a, b] = [twists[i], twists[i + 1]];
    const trace = () => traceLine(painter, node(a), node(b), cut?.(a, b));
    if (crowding <= 1) painter.bold(painter.theme.alert, 1.5, trace);
    else painter.stroke(painter.theme.alert, 1, trace, Math.max(0.3, 1 / Math.sqrt(crowding)));
  }
}

/** New rows as diamonds; those that score above 1 as crosses. */
export function drawNewRows(painter: Painter, scores: Float32Array, row: Place): void {
  const size = scores.length > 300 ? 1.8 : scores.length > 30 ? 2.8 : 4;
  scores.forEach((score, i) => {
    if (!(score <= 1)) return;
    const [x, y] = row(i);
    painter.stroke(painter.theme.ink, 1.2, () => {
      painter.line([x - size, y], [x, y - size]);
      painter.ctx.lineTo(x + size, y);
      painter.ctx.lineTo(x, y + size);
      painter.ctx.closePath();
    });
    painter.ctx.fillStyle = painter.theme.paper;
    painter.ctx.fill();
  });
  painter.bold(painter.theme.alert, 2, () => {
    for (const [i, score] of scores.entries()) if (score > 1) painter.cross(row(i), 4);
  });
}

/** `point`, or the nearest place on the edge of `box`: the strangest rows must not be out of view. */
export function keptIn({ x, y, width, height }: Box, point: Point): Point {
  const clamp = (value: number, low: number, size: number) =>
    Math.max(low + 6, Math.min(low + size - 6, value));
  return [clamp(point[0], x, width), clamp(point[1], y, height)];
}

/** A path that thickens towards its head. */
export function drawTrail(painter: Painter, path: Point[], cut?: Cut): void {
  for (let i = 1; i < path.length; i++) {
    const trace = () => traceLine(painter, path[i - 1], path[i], cut?.(i - 1, i));
    const age = i / path.length;
    painter.stroke(painter.theme.paper, 2.5 + 2 * age, trace, 0.2 + 0.7 * age);
    painter.stroke(painter.theme.alert, 0.6 + 2 * age, trace, 0.25 + 0.75 * age);
  }
  const head = path.at(-1);
  if (!head) return;
  painter.dot(head, 6.5, painter.theme.paper);
  painter.dot(head, 4.5, painter.theme.alert);
}

/** Arrows for triples of source, target and count, the commonest first. */
export function drawArrows(painter: Painter, moves: Indices, node: Place, cut: Cut): void {
  for (let i = moves.length - 3; i >= 0; i -= 3) {
    const [start, crossing] = [node(moves[i]), cut(moves[i], moves[i + 1])];
    const [[x0, y0], [x1, y1]] = [crossing?.[1] ?? start, node(moves[i + 1])];
    const length = Math.hypot(x1 - x0, y1 - y0) || 1;
    const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
    // Keeping to one side parts a move from its reverse.
    const from: Point = [x0 + 2 * dx - 2 * dy, y0 + 2 * dy + 2 * dx];
    const to: Point = [x1 - 3 * dx - 2 * dy, y1 - 3 * dy + 2 * dx];
    const width = 0.6 + (1.8 * moves[i + 2]) / moves[2];
    painter.bold(painter.theme.ink, width, () => {
      if (crossing) painter.line(start, crossing[0]);
      painter.arrow(from, to, 2.5 + width);
    });
  }
}
