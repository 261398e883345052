/** Per-node summaries of the drawn rows. Python sends the same for all rows when asked. */

import type { Categories, Column, Indices } from "../protocol";
import { type Color, fromHex } from "./colors";

/** Each node's mean value, or its count of each category with the missing ones last. */
export function summarize(column: Column, winners: Indices, nodes: number): Float32Array {
  if (column.kind === "category") {
    const width = column.categories.length + 1;
    const counts = new Float32Array(nodes * width);
    winners.forEach((node, row) => {
      if (node >= 0) counts[node * width + ((column.codes[row] + width) % width)]++;
    });
    return counts;
  }
  const sums = new Float64Array(nodes);
  const seen = new Float64Array(nodes);
  winners.forEach((node, row) => {
    if (node < 0 || Number.isNaN(column.values[row])) return;
    sums[node] += column.values[row];
    seen[node]++;
  });
  return Float32Array.from(sums, (sum, node) => sum / seen[node]);
}

/** Counts of categories on every node. */
export class CategoryCounts {
  /** The column's name. */
  readonly name: string;
  readonly names: string[];
  readonly colors: Color[];
  #counts: Float32Array;

  constructor({ name, categories, colors }: Categories, counts: Float32Array, missing: string) {
    this.colors = [...colors, missing].map(fromHex);
    this.name = name;
    this.names = [...categories, "missing"];
    this.#counts = counts;
  }

  on(node: number): Float32Array {
    return this.#counts.subarray(node * this.names.length, (node + 1) * this.names.length);
  }

  /** The position of a node's commonest category, the first on a tie; −1 without rows. */
  commonest(node: number): number {
    const counts = this.on(node);
    const most = Math.max(...counts);
    return most > 0 ? counts.indexOf(most) : -1;
  }

  over(nodes: number[]): number[] {
    return this.names.map((_, i) => nodes.reduce((sum, node) => sum + this.on(node)[i], 0));
  }
}
