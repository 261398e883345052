/** A lattice laid into a box, with each cell in its true outline. */

import type { Lattice } from "../protocol";
import { type Color, fromHex } from "../state/colors";
import { type Crossing, crossing } from "./crossings";
import {
  beyondSides,
  cellAt,
  centersOf,
  extent,
  outline,
  ownerOf,
  type Point,
  polygonsOf,
} from "./geometry";
import type { Box, Painter } from "./painter";

/** Cells narrower than this many pixels are painted pixel by pixel, which is far quicker. */
const SMALL_CELL = 9;
const LARGEST_CELL = 110;

const RASTERS = new WeakMap<Lattice, { key: string; nodes: Int32Array; canvas: OffscreenCanvas }>();

export class Cells {
  readonly lattice: Lattice;
  /** Pixels from one node to the next. */
  readonly size: number;
  /** The part of the box that the cells fill. */
  readonly box: Box;
  #origin: Point;

  constructor(lattice: Lattice, box: Box) {
    const [left, top, across, down] = extent(lattice);
    this.lattice = lattice;
    this.size = Math.max(1e-4, Math.min(box.width / across, box.height / down, LARGEST_CELL));
    const [width, height] = [across * this.size, down * this.size];
    const [x, y] = [box.x + (box.width - width) / 2, box.y + (box.height - height) / 2];
    this.box = { x, y, width, height };
    this.#origin = [x - left * this.size, y - top * this.size];
  }

  center(node: number, [dx, dy]: Point = [0, 0]): Point {
    const { positions } = this.lattice;
    return [
      this.#origin[0] + (positions[2 * node] + dx) * this.size,
      this.#origin[1] + (positions[2 * node + 1] + dy) * this.size,
    ];
  }

  /** Where the line between two nodes leaves a sphere's or a torus's flat map, if it does. */
  crossing(a: number, b: number): Crossing | null {
    const [left, top] = this.#origin;
    const ends = crossing(this.lattice, a, b);
    return ends && (ends.map(([x, y]) => [left + x * this.size, top + y * this.size]) as Crossing);
  }

  nodeAt([x, y]: Point): number {
    const [left, top] = this.#origin;
    return cellAt(this.lattice, (x - left) / this.size, (y - top) / this.size);
  }

  trace(painter: Painter, node: number, scale = 1): void {
    for (const polygon of polygonsOf(this.lattice, node)) {
      painter.ctx.moveTo(...this.#corner(polygon, 0, scale));
      for (let i = 1; i < this.lattice.corners; i++)
        painter.ctx.lineTo(...this.#corner(polygon, i, scale));
      painter.ctx.closePath();
    }
  }

  /** Fill every cell, those outside `selected` faintly. */
  paint(painter: Painter, colors: (Color | null)[], selected: Uint8Array | null): void {
    const empty = fromHex(painter.theme.empty);
    const alpha = (node: number) => (selected && !selected[node] ? 0.5 : 1);
    if (this.size >= SMALL_CELL) {
      const inset = 1 - 0.6 / this.size;
      colors.forEach((color, node) => {
        painter.fill((color ?? empty).css, () => this.trace(painter, node, inset), alpha(node));
      });
      return;
    }
    const { nodes, canvas } = this.#raster(painter.ratio);
    const image = new ImageData(canvas.width, canvas.height);
    const packed = new Uint32Array(colors.length + 1);
    colors.forEach((color, node) => {
      const [r, g, b] = (color ?? empty).rgb;
      packed[node + 1] = r | (g << 8) | (b << 16) | ((255 * alpha(node)) << 24);
    });
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < nodes.length; i++) pixels[i] = packed[nodes[i] + 1];
    canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    // On whole device pixels, or the copy would be blurred.
    const [x, y] = [this.box.x, this.box.y].map(
      (at) => Math.round(at * painter.ratio) / painter.ratio,
    );
    painter.ctx.drawImage(
      canvas,
      x,
      y,
      canvas.width / painter.ratio,
      canvas.height / painter.ratio,
    );
  }

  /** Trace the sides at which `divides(node, beyond)` holds; `beyond` is −1 at the rim. */
  traceBorders(painter: Painter, divides: (node: number, beyond: number) => boolean): void {
    const { corners } = this.lattice;
    beyondSides(this.lattice).forEach((beyond, side) => {
      const polygon = Math.floor(side / corners);
      if (divides(ownerOf(this.lattice, polygon), beyond))
        painter.line(
          this.#corner(polygon, side % corners),
          this.#corner(polygon, (side + 1) % corners),
        );
    });
  }

  /** Where a corner of a polygon is drawn, with the polygon scaled about its centre. */
  #corner(polygon: number, i: number, scale = 1): Point {
    const points = outline(this.lattice, polygon);
    const centers = centersOf(this.lattice);
    return [
      this.#origin[0] + (centers[2 * polygon] + scale * points[2 * i]) * this.size,
      this.#origin[1] + (centers[2 * polygon + 1] + scale * points[2 * i + 1]) * this.size,
    ];
  }

  /** The node under each pixel. */
  #raster(ratio: number) {
    const { box } = this;
    const [width, height] = [box.width, box.height].map((side) => Math.ceil(side * ratio));
    const key = `${width} ${height}`;
    let raster = RASTERS.get(this.lattice);
    if (raster?.key !== key) {
      const nodes = new Int32Array(width * height).map((_, i) =>
        this.nodeAt([
          box.x + (((i % width) + 0.5) * box.width) / width,
          box.y + ((Math.floor(i / width) + 0.5) * box.height) / height,
        ]),
      );
      raster = { key, nodes, canvas: new OffscreenCanvas(width, height) };
      RASTERS.set(this.lattice, raster);
    }
    return raster;
  }
}
