/** Reading prototypes, which are by feature, in terms of the user's columns. */

import { number, percent } from "../format";
import type { Run, TrainedColumn } from "../protocol";

/** Every node's value of one feature. */
export function plane(prototypes: Float32Array, feature: number, nodes: number): Float32Array {
  const width = prototypes.length / nodes;
  return new Float32Array(nodes).map((_, node) => prototypes[node * width + feature]);
}

/** One prototype's value in a column of numbers; `values` are that prototype's features. */
export function columnValue(column: TrainedColumn, values: Float32Array): number {
  if (column.kind !== "cyclic") return values[column.first];
  const { first, start, period } = column;
  const turns = Math.atan2(values[first + 1], values[first]) / (2 * Math.PI) - start / period;
  // Rounding must not carry the period's start round to its end.
  return start + period * Math.max(0, turns - Math.floor(turns + 1e-6));
}

/** Every node's value in one column: a number, or the position of the likeliest level. */
export function columnPlane(run: Run, column: TrainedColumn, prototypes: Float32Array): number[] {
  const width = run.features.length;
  const read = isCategory(column) ? likeliestLevel : columnValue;
  return Array.from({ length: prototypes.length / width }, (_, node) =>
    read(column, prototypes.subarray(node * width)),
  );
}

export function isCategory({ kind }: TrainedColumn): boolean {
  return kind === "levels" || kind === "ordered";
}

/** The levels of a category, in the order of `likeliestLevel`. */
export function levelNames({ features }: Run, column: TrainedColumn): string[] {
  if (column.kind === "ordered") return column.levels;
  const own = features.slice(column.first, column.first + column.width);
  return own.map((feature) => feature.slice(column.name.length + 1));
}

/** The position of the level that one prototype stands for most, or −1. */
export function likeliestLevel(column: TrainedColumn, values: Float32Array): number {
  const own = values.subarray(column.first, column.first + column.width);
  if (column.kind !== "ordered" || Number.isNaN(own[0])) return own.indexOf(Math.max(...own));
  return Math.max(0, Math.min(column.levels.length - 1, Math.round(own[0])));
}

/** One prototype in one column, as words: a number, or the likeliest level. */
export function describeValue(run: Run, column: TrainedColumn, values: Float32Array): string {
  const { name, kind, first } = column;
  if (!isCategory(column)) return `${name} ${number(columnValue(column, values))}`;
  const level = likeliestLevel(column, values);
  if (level < 0) return `${name} –`;
  const share = kind === "levels" ? ` (${percent(Math.min(1, values[first + level]))})` : "";
  return `${name}=${levelNames(run, column)[level]}${share}`;
}

/** Each prototype minus the mean of all. */
export function lessMean(prototypes: Float32Array, nodes: number): Float32Array {
  const width = prototypes.length / nodes;
  const mean = new Float64Array(width);
  for (let i = 0; i < prototypes.length; i++) mean[i % width] += prototypes[i] / nodes;
  return prototypes.map((value, i) => value - mean[i % width]);
}
