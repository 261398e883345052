/** Plane geometry for pointing. Coordinates are interleaved in flat arrays. */

import type { Lattice } from "../protocol";

export type Point = [x: number, y: number];

/** The box around all cells, and the polygons that reach into each unit square of it. */
interface CellIndex {
  box: [left: number, top: number, width: number, height: number];
  across: number;
  squares?: number[][];
}

const INDEXES = new WeakMap<Lattice, CellIndex>();

/** The corners of a polygon, relative to its centre. */
export function outline({ outlines, corners }: Lattice, polygon: number): Float32Array {
  if (outlines.length === 2 * corners) return outlines;
  return outlines.subarray(2 * corners * polygon, 2 * corners * (polygon + 1));
}

export function centersOf({ polygons, positions }: Lattice): Float32Array {
  return polygons?.centers ?? positions;
}

export function ownerOf({ polygons }: Lattice, polygon: number): number {
  return polygons ? polygons.owners[polygon] : polygon;
}

const OWNED = new WeakMap<Lattice, number[][]>();

/** The polygons that make up a node's cell. */
export function polygonsOf(lattice: Lattice, node: number): number[] {
  if (!lattice.polygons) return [node];
  let owned = OWNED.get(lattice);
  if (!owned) {
    owned = Array.from({ length: lattice.positions.length / 2 }, (): number[] => []);
    for (const [polygon, owner] of lattice.polygons.owners.entries()) owned[owner].push(polygon);
    OWNED.set(lattice, owned);
  }
  return owned[node];
}

/** The box around all cells: left, top, width and height. */
export function extent(lattice: Lattice): CellIndex["box"] {
  return indexOf(lattice).box;
}

/** The node whose cell holds a point in lattice units, or −1. */
export function cellAt(lattice: Lattice, x: number, y: number): number {
  const index = indexOf(lattice);
  index.squares ??= fillSquares(lattice, index);
  const centers = centersOf(lattice);
  const square = Math.floor(y - index.box[1]) * index.across + Math.floor(x - index.box[0]);
  for (const polygon of index.squares[square] ?? []) {
    const [dx, dy] = [x - centers[2 * polygon], y - centers[2 * polygon + 1]];
    if (encloses(outline(lattice, polygon), dx, dy)) return ownerOf(lattice, polygon);
  }
  return -1;
}

/** The node that an arrow key leads to from `from`, or the middle one if there is no start. */
export function nodeTowards(lattice: Lattice, from: number | undefined, [dx, dy]: Point): number {
  const { grid, positions } = lattice;
  if (grid) {
    const [rows, cols] = grid;
    const clamp = (value: number, size: number) => Math.max(0, Math.min(size - 1, value));
    if (from === undefined) return (rows >> 1) * cols + (cols >> 1);
    return clamp(Math.floor(from / cols) + dy, rows) * cols + clamp((from % cols) + dx, cols);
  }
  const [left, top, width, height] = extent(lattice);
  if (from === undefined) return Math.max(0, cellAt(lattice, left + width / 2, top + height / 2));
  for (let length = 0.51; length < 3; length += 0.25) {
    const [x, y] = positions.subarray(2 * from);
    const node = cellAt(lattice, x + length * dx + 1e-3, y + length * dy + 1e-3);
    if (node >= 0 && node !== from) return node;
  }
  return from;
}

/** The least and greatest x and y of a polygon. */
function boundsOf(lattice: Lattice, polygon: number): number[] {
  const corners = outline(lattice, polygon);
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (let i = 0; i < corners.length; i++) {
    const value = centersOf(lattice)[2 * polygon + (i % 2)] + corners[i];
    bounds[i % 2] = Math.min(bounds[i % 2], value);
    bounds[2 + (i % 2)] = Math.max(bounds[2 + (i % 2)], value);
  }
  return bounds;
}

function indexOf(lattice: Lattice): CellIndex {
  let index = INDEXES.get(lattice);
  if (index) return index;
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let polygon = 0; polygon < centersOf(lattice).length / 2; polygon++) {
    const [x0, y0, x1, y1] = boundsOf(lattice, polygon);
    [left, top] = [Math.min(left, x0), Math.min(top, y0)];
    [right, bottom] = [Math.max(right, x1), Math.max(bottom, y1)];
  }
  index = { box: [left, top, right - left, bottom - top], across: Math.floor(right - left) + 1 };
  INDEXES.set(lattice, index);
  return index;
}

function fillSquares(lattice: Lattice, { box, across }: CellIndex): number[][] {
  const length = across * (Math.floor(box[3]) + 1);
  const squares = Array.from({ length }, (): number[] => []);
  for (let polygon = 0; polygon < centersOf(lattice).length / 2; polygon++) {
    const [x0, y0, x1, y1] = boundsOf(lattice, polygon).map((at, i) => Math.floor(at - box[i % 2]));
    for (let y = y0; y <= y1; y++)
      for (let x = x0; x <= x1; x++) squares[y * across + x].push(polygon);
  }
  return squares;
}

/** Whether a polygon winds round a point. The even-odd rule would drop what is circled twice. */
export function encloses(polygon: ArrayLike<number>, x: number, y: number): boolean {
  let turns = 0;
  for (let i = 0, j = polygon.length - 2; i < polygon.length; j = i, i += 2) {
    const yi = polygon[i + 1];
    const yj = polygon[j + 1];
    if (yi > y === yj > y) continue;
    if (x < polygon[i] + ((y - yi) * (polygon[j] - polygon[i])) / (yj - yi))
      turns += Math.sign(yi - yj);
  }
  return turns !== 0;
}

/** Whether a polygon is on average under a few pixels wide. */
export function isThin(polygon: number[]): boolean {
  let [area, perimeter] = [0, 0];
  for (let i = 0, j = polygon.length - 2; i < polygon.length; j = i, i += 2) {
    area += (polygon[j] * polygon[i + 1] - polygon[i] * polygon[j + 1]) / 2;
    perimeter += Math.hypot(polygon[i] - polygon[j], polygon[i + 1] - polygon[j + 1]);
  }
  // The loops of a figure of eight cancel, so a path must also end far from its start.
  const reach = Math.hypot(polygon[0] - (polygon.at(-2) ?? 0), polygon[1] - (polygon.at(-1) ?? 0));
  return Math.abs(area) < 3 * perimeter && reach > 0.4 * perimeter;
}

/** Points along a path, at most two pixels apart. */
export function pointsAlong(path: number[]): Point[] {
  const points: Point[] = [];
  for (let i = 2; i < path.length; i += 2) {
    const [dx, dy] = [path[i] - path[i - 2], path[i + 1] - path[i - 1]];
    const steps = Math.ceil(Math.hypot(dx, dy) / 2) || 1;
    for (let k = 0; k <= steps; k++)
      points.push([path[i - 2] + (dx * k) / steps, path[i - 1] + (dy * k) / steps]);
  }
  return points;
}

/** The index of the nearest of some (x, y, depth) within `reach`, favouring the front; or −1. */
export function closest(screen: Float32Array, [x, y]: Point, reach: number): number {
  let found = -1;
  let best = Infinity;
  for (let i = 0; i < screen.length; i += 3) {
    const distance = Math.hypot(screen[i] - x, screen[i + 1] - y);
    const score = distance - screen[i + 2];
    if (distance <= reach && score < best) [found, best] = [i / 3, score];
  }
  return found;
}

const SIDES = new WeakMap<Lattice, Int32Array>();

/** The node beyond each side of each polygon, or −1. Side k joins corners k and k + 1. */
export function beyondSides(lattice: Lattice): Int32Array {
  const { corners } = lattice;
  const centers = centersOf(lattice);
  const beyond =
    SIDES.get(lattice) ??
    new Int32Array((centers.length / 2) * corners).map((_, i) => {
      const polygon = Math.floor(i / corners);
      const points = outline(lattice, polygon);
      const [a, b] = [2 * (i % corners), 2 * ((i + 1) % corners)];
      const [dx, dy] = [points[b] - points[a], points[b + 1] - points[a + 1]];
      if (Math.hypot(dx, dy) < 1e-4) return ownerOf(lattice, polygon);
      // A point just outside the middle of the side.
      const [x, y] = [points[a] + dx / 2, points[a + 1] + dy / 2];
      const step = 0.005 / Math.hypot(dx, dy);
      const out = encloses(points, x + step * dy, y - step * dx) ? -step : step;
      return cellAt(
        lattice,
        centers[2 * polygon] + x + out * dy,
        centers[2 * polygon + 1] + y - out * dx,
      );
    });
  SIDES.set(lattice, beyond);
  return beyond;
}

/** A fixed offset within the unit disc for each index, so that rows on one node fan out. */
export function scatter(index: number): Point {
  const radius = Math.sqrt((index * 0.7548776662) % 1);
  const angle = index * 2.3999632297;
  return [radius * Math.cos(angle), radius * Math.sin(angle)];
}
