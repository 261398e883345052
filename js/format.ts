const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** About three significant digits, and never fewer than the whole part has. */
export function number(value: number | null | undefined): string {
  if (value === null || value === undefined || !Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  let text = String(Number(value.toPrecision(3)));
  if (size >= 1e15 || (size > 0 && size < 1e-3)) text = value.toExponential(1);
  else if (size >= 1e4) text = GROUPED.format(value);
  else if (size >= 100) text = value.toFixed(0);
  return text.replace(/^-/, "−");
}

/** Two numbers, with as many digits as it takes to tell them apart. */
export function pair(a: number, b: number): [string, string] {
  if (!(Math.abs(a - b) < 0.01 * Math.abs(a)) || a === b) return [number(a), number(b)];
  const digits = Math.min(15, 2 + Math.ceil(Math.log10(Math.abs(a / (a - b)))));
  const write = (value: number) => String(Number(value.toPrecision(digits))).replace(/^-/, "−");
  return [write(a), write(b)];
}

const MS_PER_YEAR = 365.2425 * 24 * 3600 * 1000;

/**
 * A date that Python sent as a number of years, counted so that 1970 is 1 January 1970. It has the
 * time of day if dates `step` years apart need that to differ.
 */
export function date(years: number, step = Infinity): string {
  // Rounded to a second, or midnight could fall into the day before.
  const time = new Date(1000 * Math.round(((years - 1970) * MS_PER_YEAR) / 1000));
  if (Number.isNaN(time.getTime())) return "–";
  const minutes = (step * MS_PER_YEAR) / 60_000;
  const length = minutes < 0.99 ? 19 : minutes < 23 * 60 ? 16 : 10;
  return time.toISOString().slice(0, length).replace("T", " ");
}

/** Two dates, with the time of day if they lie close together. */
export function datePair(a: number, b: number): [string, string] {
  const step = Math.abs(a - b) / 3 || Infinity;
  return [date(a, step), date(b, step)];
}

export function percent(share: number | null): string {
  if (share === null) return "–";
  return `${(100 * share).toFixed(share > 0 && share < 0.095 ? 1 : 0)}%`;
}

/** A share that reads as 0% or 100% only if it is exactly that. */
export function exactPercent(share: number): string {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share < 1 && share >= 0.995 ? ">99%" : percent(share);
}

export function whole(n: number): string {
  return GROUPED.format(n);
}

export function count(n: number, noun: string): string {
  return `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** Round numbers between `low` and `high`, about `wanted` of them. */
export function ticks(low: number, high: number, wanted: number): number[] {
  const rough = (high - low) / Math.max(1, wanted);
  if (!(rough > 0 && Number.isFinite(rough))) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}
