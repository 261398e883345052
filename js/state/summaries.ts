/** Per-node summaries of the drawn rows. Python sends the same for all rows when asked. */

import type { Categories, Column, Indices } from "../protocol";
import { type Color, fromHex } from "./colors";

const GREYS = ["#59616e", "#c3c9d2", "#7f8896"];

/** Each node's mean value, or its count of each category with the missing ones last. */
export function summarize(column: Column, winners: Indices, nodes: number): Float64Array {
  if (column.kind === "category") {
    const width = column.categories.length + 1;
    const counts = new Float64Array(nodes * width);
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
  return Float64Array.from(sums, (sum, node) => sum / seen[node]);
}

/** Counts of categories on every node. */
export class CategoryCounts {
  /** The column's name. */
  readonly name: string;
  readonly names: string[];
  readonly colors: Color[];
  #counts: Float64Array;

  constructor(
    { name, categories, colors }: Pick<Categories, "name" | "categories" | "colors">,
    counts: Float64Array,
    missing: string,
  ) {
    this.colors = [...colors, missing].map(fromHex);
    this.name = name;
    this.names = [...categories, "missing"];
    this.#counts = counts;
  }

  on(node: number): Float64Array {
    return this.#counts.subarray(node * this.names.length, (node + 1) * this.names.length);
  }

  /** The position of a node's commonest category, the first on a tie; −1 without rows. */
  commonest(node: number): number {
    const counts = this.on(node);
    const most = Math.max(...counts);
    return most > 0 ? counts.indexOf(most) : -1;
  }

  /** The nodes on which a category is the commonest; if those miss most of it, all that hold any. */
  nodesOf(position: number): number[] {
    const all = Array.from({ length: this.#counts.length / this.names.length }, (_, node) => node);
    const holding = all.filter((node) => this.on(node)[position] > 0);
    const won = holding.filter((node) => this.commonest(node) === position);
    return 2 * this.over(won)[position] >= this.over(holding)[position] ? won : holding;
  }

  /** The same counts in greys, for when the colours on screen mean something else. */
  inGrey(): CategoryCounts {
    const categories = this.names.slice(0, -1);
    const colors = categories.map((_, i) => GREYS[i % GREYS.length]);
    const column = { name: this.name, categories, colors };
    return new CategoryCounts(column, this.#counts, this.colors[categories.length].css);
  }

  over(nodes: number[]): number[] {
    return this.names.map((_, i) => nodes.reduce((sum, node) => sum + this.on(node)[i], 0));
  }
}
