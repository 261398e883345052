/** Turning values into the colours that Python's figures use too. */

import { datePair, pair } from "../format";
import type { Column, RangeRule, ScaleName, Setup } from "../protocol";

export interface Color {
  rgb: [number, number, number];
  css: string;
}

export interface Range {
  low: number;
  high: number;
  /** Whether some values lie beyond the ends. */
  clipped: [low: boolean, high: boolean];
}

export interface Scale extends Range {
  colors: Color[];
  isDate?: boolean;
}

type IsWild = (index: number) => boolean;

export function fromHex(css: string): Color {
  const channel = (at: number) => Number.parseInt(css.slice(at, at + 2), 16);
  return { rgb: [channel(1), channel(3), channel(5)], css };
}

/** Colours from triples of red, green and blue between 0 and 1; null where one is missing. */
export function fromShares(shares: ArrayLike<number>): (Color | null)[] {
  const byte = (share: number) => Math.round(255 * Math.max(0, Math.min(1, share)));
  return Array.from({ length: shares.length / 3 }, (_, i) =>
    Number.isNaN(shares[3 * i]) ? null : fromRgb([0, 1, 2].map((k) => byte(shares[3 * i + k]))),
  );
}

function fromRgb([r, g, b]: Iterable<number>): Color {
  return { rgb: [r, g, b], css: `rgb(${r},${g},${b})` };
}

/**
 * The range of a colour scale. This is `color_range` of somwidget/analysis/drawing.py, for values
 * that the browser works out between frames. test/color-ranges.json holds both to the same results.
 */
export function colorRange(
  rule: RangeRule,
  values: ArrayLike<number>,
  fromZero: boolean,
  isWild?: IsWild,
): Range {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i])) continue;
    if (values[i] < least) least = values[i];
    if (values[i] > most) most = values[i];
  }
  if (most < least) least = most = 0;
  let [low, high] = [fromZero ? 0 : least, most];
  if (isWild) {
    const others = Float64Array.from(values)
      .filter((value, i) => Number.isFinite(value) && !isWild(i))
      .sort();
    const inner = [fromZero ? 0 : quantile(others, rule.trim), quantile(others, 1 - rule.trim)];
    const width = inner[1] - inner[0];
    if (width > 0 && rule.squeeze * width < high - low) [low, high] = inner;
  }
  if (high - low <= rule.flat * Math.abs(high)) high = low + (Math.abs(low) || 1);
  return { low, high, clipped: [least < low, most > high] };
}

function quantile(sorted: Float64Array, share: number): number {
  const rank = share * (sorted.length - 1);
  const below = Math.floor(rank);
  return sorted[below] + (rank - below) * (sorted[Math.ceil(rank)] - sorted[below]);
}

export class Palette {
  readonly missing: Color;
  #categories: Color[];
  #rule: RangeRule;
  #ramps = {} as Record<ScaleName, { colors: Color[]; fromZero: boolean }>;

  constructor({ categories, missing, ramps, rule }: Setup["palette"]) {
    this.missing = fromHex(missing);
    this.#categories = categories.map(fromHex);
    this.#rule = rule;
    for (const [name, { colors: table, fromZero }] of Object.entries(ramps)) {
      const colors = Array.from({ length: table.length / 3 }, (_, i) =>
        fromRgb(table.subarray(3 * i, 3 * i + 3)),
      );
      this.#ramps[name as ScaleName] = { colors, fromZero };
    }
  }

  cluster(index: number): Color {
    return this.#categories[index % this.#categories.length];
  }

  /** The named ramp over `values`. Those that are wild do not set its range. */
  scale(name: ScaleName, values: ArrayLike<number>, isWild?: IsWild): Scale {
    const { colors, fromZero } = this.#ramps[name];
    return { colors, ...colorRange(this.#rule, values, fromZero, isWild) };
  }

  /** The scale of images: white at zero if they reach well to both sides of it. */
  imageScale(values: ArrayLike<number>, isWild?: IsWild): Scale {
    const scale = this.scale("values", values, isWild);
    const { low, high } = scale;
    if (Math.min(-low, high) <= this.#rule.signed * (high - low)) return scale;
    const reach = Math.max(-low, high);
    return { ...scale, colors: this.#ramps.signed.colors, low: -reach, high: reach };
  }

  /** The colour of each drawn row under `column`, and the scale if it holds numbers. */
  rows(column: Column): { colors: Color[]; scale: Scale | null } {
    if (column.kind === "category") {
      const own = column.colors.map(fromHex);
      return { colors: Array.from(column.codes, (code) => own[code] ?? this.missing), scale: null };
    }
    const scale = { ...this.scale("values", column.values), isDate: column.isDate };
    return { colors: Array.from(column.values, (v) => colorOf(scale, v) ?? this.missing), scale };
  }
}

/** Where `value` lies on the scale, from 0 to 1. */
export function share({ low, high }: Scale, value: number): number {
  return high > low ? Math.min(1, Math.max(0, (value - low) / (high - low))) : 0.5;
}

export function colorOf(scale: Scale, value: number): Color | null {
  if (!Number.isFinite(value)) return null;
  const steps = scale.colors.length;
  return scale.colors[Math.min(steps - 1, Math.floor(share(scale, value) * steps))];
}

/** The labels of a scale's two ends. */
export function endLabels({ low, high, clipped, isDate }: Scale): string[] {
  // What rounding leaves of a zero is shown as zero.
  const [from, to] = [low, high].map((end) => (Math.abs(end) < 1e-6 * (high - low) ? 0 : end));
  const labels = (isDate ? datePair : pair)(from, to);
  return labels.map((text, end) => (clipped[end] ? "≤≥"[end] : "") + text);
}
