import { changeDetector, h, svg, swatch } from "../dom";
import { number, ticks } from "../format";
import type { ChildModel } from "../host";
import type { Reading } from "../protocol";
import type { Recording } from "../state/store";
import { Chart, marksOf, scaleOf } from "./chart";
import { type Context, Panel } from "./panel";

/** The same as in _charts.py. */
const MARGIN = { top: 8, right: 44, bottom: 34, left: 52 };
/** bqplot is slow to redraw, so it follows a running fit at this pace. */
const REDRAW_MS = 300;
const FEED_DELAY_MS = 40;

const CURVES = [
  { key: "qe", name: "QE", help: "Quantization error: the mean distance from a row to its node" },
  {
    key: "te",
    name: "TE",
    help: "Topographic error: rows whose two best nodes are not neighbours",
  },
  { key: "sigma", name: "σ", help: "The neighbourhood's radius, as a share of its largest value" },
  { key: "rate", name: "η", help: "The learning rate, as a share of its largest value" },
] as const;

/** Four curves of one run: QE in its own units, the others as shares. */
interface Curves {
  x: number[];
  ys: number[][];
}

/** QE, TE, σ and η over the epochs, with a cursor at the one shown. */
export class ConvergencePanel extends Panel {
  #chart: Chart;
  #cursor = h("div.sw-cursor");
  #legend = h("div.sw-legend");
  #curvesChanged = changeDetector();
  #legendChanged = changeDetector();
  #drawnAt = -Infinity;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(context: Context) {
    super(context, "convergence", "Convergence");
    this.#chart = new Chart(context, "convergence");
    this.body.append(this.#chart.el, this.#cursor);
    this.title.after(this.#legend);
    context.signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  paint(): void {
    const { session, sights, host } = this.context;
    const { current, pinned, setup } = session.store;
    const figure = this.#chart.figure(this.width, this.height);
    const untrained = current?.run.epochs === 0 && !pinned;
    this.explain(untrained ? "This map came without a history." : this.#chart.failure);
    this.#chart.el.style.opacity = current && !untrained ? "1" : "0";
    this.#cursor.hidden = untrained || !sights.current || Boolean(host && !figure);
    if (!current || !setup || !this.width) return;

    const end = Math.max(1, session.timeline.end);
    const across = this.width - MARGIN.left - MARGIN.right;
    const left = MARGIN.left + (across * session.timeline.epoch) / end;
    this.#cursor.style.cssText = `top:${MARGIN.top}px;bottom:${MARGIN.bottom}px;translate:${left}px`;
    const colors = setup.palette.categories;
    if (this.#legendChanged(Boolean(pinned))) {
      const entries = CURVES.map(({ name, help }, i) =>
        h("span", { title: help }, swatch(colors[i]), name),
      );
      this.#legend.replaceChildren(
        ...entries,
        pinned ? h("span.sw-muted", {}, "dashed: pinned") : "",
      );
    }

    const wait = this.#drawnAt + REDRAW_MS - performance.now();
    if (wait > 0) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => session.repaint(), wait);
      return;
    }
    if (!this.#curvesChanged(current.frames, pinned?.frames, end, figure, host || this.width))
      return;
    this.#drawnAt = performance.now();
    const runs = curvesOf([current, pinned]);
    const highest = 1.05 * Math.max(...runs.flatMap(({ ys }) => ys[0])) || 1;
    // After the frame has been painted: the map must not wait for the chart.
    if (figure) setTimeout(() => feed(figure, runs, end, highest), FEED_DELAY_MS);
    else if (!host) this.#chart.el.replaceChildren(this.#sketch(runs, end, highest, colors));
  }

  /** An exported page has no bqplot. */
  #sketch(runs: Curves[], end: number, highest: number, colors: string[]): SVGElement {
    const { width, height } = this;
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const x = (epoch: number) => MARGIN.left + ((right - MARGIN.left) * epoch) / end;
    const y = (share: number) => bottom - (bottom - MARGIN.top) * share;
    const text = (words: string, px: number, py: number, anchor: string) =>
      svg("text", { x: px, y: py + 4, "text-anchor": anchor }, words);
    const lines = runs.flatMap((run, dashed) =>
      run.ys.map((values, i) => {
        const points = values.map((value, j) => [x(run.x[j]), y(value / (i ? 1.05 : highest))]);
        const style = { stroke: colors[i], "stroke-dasharray": dashed ? "5 4" : "none" };
        return svg("polyline", { points: points.join(), ...style });
      }),
    );
    return svg(
      "svg",
      { class: "sw-sketch", width, height },
      svg("path", { d: `M${x(0)} ${y(1)}V${bottom}H${right}V${y(1)}` }),
      ...epochTicks(end).map((at) => text(number(at), x(at), bottom + 11, "middle")),
      ...ticks(0, highest, 4).map((at) => text(number(at), x(0) - 6, y(at / highest), "end")),
      ...[0, 50, 100].map((at) => text(`${at}%`, right + 6, y(at / 105), "start")),
      text("epoch", x(end / 2), bottom + 25, "middle"),
      text("QE", 4, y(0.5), "start"),
      ...lines,
    );
  }
}

function epochTicks(end: number): number[] {
  return ticks(0, end, 6).filter(Number.isInteger);
}

function curvesOf(recordings: (Recording | null)[]): Curves[] {
  const runs: Reading[][] = recordings.map((one) =>
    one ? [...one.run.history, ...one.frames] : [],
  );
  const largest = (key: "sigma" | "rate") =>
    runs.flat().reduce((most, reading) => Math.max(most, reading[key] ?? 0), 0) || 1;
  const units = { qe: 1, te: 1, sigma: largest("sigma"), rate: largest("rate") };
  return runs.map((readings) => ({
    x: readings.map(({ epoch }) => epoch),
    ys: CURVES.map(({ key }) => readings.map((reading) => (reading[key] ?? 0) / units[key])),
  }));
}

/** The figure has two marks for each run: QE, and the three shares. */
function feed(figure: ChildModel, runs: Curves[], end: number, highest: number): void {
  const marks = marksOf(figure);
  scaleOf(marks[0], "x").set({ max: end });
  scaleOf(marks[0], "y").set({ max: highest });
  const [epochs, errors] = figure.get<ChildModel[]>("axes");
  epochs.set({ tick_values: Float64Array.from(epochTicks(end)) });
  errors.set({ tick_values: Float64Array.from(ticks(0, highest, 5)) });
  runs.forEach(({ x, ys }, run) => {
    for (const [mark, y] of [
      [marks[2 * run], ys.slice(0, 1)],
      [marks[2 * run + 1], ys.slice(1)],
    ] as const) {
      if (x.length)
        mark.set({ x: Float64Array.from(x), y: y.map((one) => Float64Array.from(one)) });
      mark.set({ visible: x.length > 0 });
    }
  });
}
