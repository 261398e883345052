import { date } from "../format";
import type { Data } from "../protocol";

const TRAIL_ROWS = 40;

/** The last drawn row at or before `time`. */
export function rowAt({ times }: NonNullable<Data["sequence"]>, time: number): number {
  return Math.max(
    0,
    times.findLastIndex((at) => at <= time),
  );
}

/** A row's own time, if rows have one, finely enough to tell it from one `apart` rows away. */
export function timeOf(
  sequence: NonNullable<Data["sequence"]>,
  time: number,
  apart = 1,
): string | null {
  const { clock, times, parts } = sequence;
  if (!clock) return null;
  const value = clock.values[rowAt(sequence, time)];
  if (!clock.isDate) return Number.isNaN(value) ? "–" : String(Number(value.toPrecision(14)));
  const last = parts.lastIndexOf(0);
  return date(value, (apart * (clock.values[last] - clock.values[0])) / times[last] || Infinity);
}

/** The drawn rows that lead up to `time` within its sequence, oldest first. */
export function trail({ sequence }: Data, time: number | null): number[] {
  if (!sequence || time === null) return [];
  const last = rowAt(sequence, time);
  const first = Math.max(last - TRAIL_ROWS + 1, sequence.parts.indexOf(sequence.parts[last]));
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}
