/** Lines that leave a flat map on one side and return on the other, as `Lattice.crossings`. */

import type { Lattice } from "../protocol";
import { extent, type Point } from "./geometry";

/** Where a line leaves the map, and where it returns. */
export type Crossing = [leaves: Point, returns: Point];

/** How the shortest way between two nodes crosses the map's edge, in lattice units, if it does. */
export function crossing(lattice: Lattice, a: number, b: number): Crossing | null {
  const { wrap, positions } = lattice;
  if (!wrap) return null;
  if ("points" in wrap) {
    const [p, q] = [a, b].map((node) => wrap.points.subarray(3 * node, 3 * node + 3));
    // The sphere is cut open where y is 0 and x is negative, which becomes the ellipse's rim.
    const [x, z] = [0, 2].map((k) => p[k] * Math.abs(q[1]) + q[k] * Math.abs(p[1]));
    if (p[1] < 0 === q[1] < 0 || x >= 0) return null;
    const scale = (Math.SQRT2 * wrap.radius) / Math.hypot(x, z);
    const across = 2 * (p[1] < 0 ? x : -x) * scale;
    return [
      [across, -z * scale],
      [-across, -z * scale],
    ];
  }
  const [start, end] = [a, b].map((node) => positions.subarray(2 * node, 2 * node + 2));
  const direct = [0, 1].map((k) => end[k] - start[k]);
  // Half way round, the way across the map is as short, and easier to follow.
  const way = direct.map((length, k) =>
    Math.abs(length) > 0.5001 * wrap.period[k]
      ? length - Math.sign(length) * wrap.period[k]
      : length,
  );
  if (way.every((length, k) => length === direct[k])) return null;
  return [toEdge(lattice, start, way), toEdge(lattice, end, [-way[0], -way[1]])];
}

function toEdge(lattice: Lattice, from: Float32Array, way: number[]): Point {
  const box = extent(lattice);
  const room = (k: number) => Math.abs(box[k] + (way[k] > 0 ? box[k + 2] : 0) - from[k]);
  const share = Math.min(1, ...[0, 1].map((k) => room(k) / Math.abs(way[k])));
  return [from[0] + share * way[0], from[1] + share * way[1]];
}
