/** Names on the map: of segments, of rows, and of the row that was found. */

import type { Indices } from "../protocol";
import type { Clusters, ComputedLayer } from "../tabs/answers";
import type { Cells } from "./cells";
import type { Point } from "./geometry";
import type { Box, Painter } from "./painter";

const LINE = 13;
const WIDEST = 130;
const NEARBY = 80;

/** Writes labels that stay on the canvas and do not cover each other. */
class Labels {
  #painter: Painter;
  #line: number;
  #taken: Box[] = [];

  constructor(painter: Painter, line = LINE) {
    this.#painter = painter;
    this.#line = line;
  }

  /** Returns whether there was room. */
  write(lines: string[], [x, y]: Point, widest = WIDEST, force = false): boolean {
    const painter = this.#painter;
    const { ctx, theme } = painter;
    const width = 4 + Math.min(widest, Math.max(...lines.map((one) => ctx.measureText(one).width)));
    const height = this.#line * lines.length + 1;
    const box = {
      x: Math.max(0, Math.min(x - width / 2, painter.width - width)),
      y: Math.max(0, Math.min(y - height / 2, painter.height - height)),
      width,
      height,
    };
    if (!force && this.#taken.some((other) => overlap(box, other))) return false;
    this.#taken.push(box);
    painter.fill(theme.paper, () => ctx.roundRect(box.x, box.y, width, height, 4), 0.86);
    lines.forEach((line, i) => {
      const at: Point = [box.x + width / 2, box.y + 1 + this.#line * (i + 0.5)];
      painter.text(line, at, "center", widest, theme.ink);
    });
    return true;
  }
}

function overlap(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/** Each segment's name in its middle, on fewer or shorter lines where it would cover another. */
export function drawSegmentNames(painter: Painter, cells: Cells, { named }: Clusters): void {
  const labels = new Labels(painter);
  const [left, top] = cells.lattice.positions;
  named?.names.forEach((name, k) => {
    const at = cells.center(0, [named.places[2 * k] - left, named.places[2 * k + 1] - top]);
    const lines = name.split(/(?<=,) /, 3);
    const fits = (widest: number) =>
      [0, -LINE, LINE].some((shift) => labels.write(lines, [at[0], at[1] + shift], widest));
    if (!fits(WIDEST) && !fits(80)) labels.write([name], at, 60);
  });
}

/** As many names as fit, the first of every node before any second. Returns how many did. */
export function drawRowNames(
  painter: Painter,
  cells: Cells,
  { names }: NonNullable<ComputedLayer["rowNames"]>,
  selected: Uint8Array | null,
): number {
  const fontSize = Math.max(9.5, Math.min(13, cells.size / 7.5));
  const labels = new Labels(painter, fontSize + 1.5);
  const step = fontSize + 2.51; // just over a label's height
  const shifts = [0, -step, step, -2 * step, 2 * step].filter(
    (shift) => Math.abs(shift) < 0.4 * cells.size,
  );
  const nodes = [...names.keys()];
  if (selected) nodes.sort((a, b) => selected[b] - selected[a]);
  let written = 0;
  painter.withFontSize(fontSize, () => {
    for (const turn of shifts.keys()) {
      for (const node of nodes.filter((one) => turn < names[one].length)) {
        const [x, y] = cells.center(node);
        const write = (shift: number) =>
          labels.write([names[node][turn]], [x, y + shift], Math.max(84, cells.size - 6));
        if (shifts.some(write)) written++;
      }
    }
  });
  return written;
}

/** The first feature of as many nodes as fit, the fullest first. One is not repeated nearby. */
export function drawTopFeatures(
  painter: Painter,
  cells: Cells,
  names: string[][],
  hits: Indices,
  selected: Uint8Array | null,
): void {
  const labels = new Labels(painter, LINE);
  const nodes = [...names.keys()].filter((node) => hits[node]);
  nodes.sort((a, b) => (selected ? selected[b] - selected[a] : 0) || hits[b] - hits[a]);
  const written = new Map<string, Point[]>();
  const perNode = Math.max(1, Math.min(3, Math.floor(cells.size / (2 * LINE))));
  painter.withFontSize(10.5, () => {
    for (const node of nodes) {
      const [x, y] = cells.center(node);
      const isNew = (name: string) =>
        !written.get(name)?.some((at) => Math.hypot(at[0] - x, at[1] - y) < NEARBY);
      const lines = names[node].slice(0, 3).filter(isNew).slice(0, perNode);
      if (!lines.length || !labels.write(lines, [x, y], Math.max(84, cells.size - 6))) continue;
      for (const name of lines) written.set(name, [...(written.get(name) ?? []), [x, y]]);
    }
  });
}

export function drawFoundRow(painter: Painter, cells: Cells, node: number, name: string): void {
  const [x, y] = cells.center(node);
  const gap = cells.size / 2 + LINE;
  new Labels(painter).write([name], [x, y > gap + LINE ? y - gap : y + gap], 2 * WIDEST, true);
}
