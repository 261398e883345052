import { changeDetector, h, svg, swatch } from "../dom";
import { number, percent, ticks } from "../format";
import type { ChildModel } from "../host";
import type { ConvergenceChart, Measures } from "../protocol";
import { sameUnits } from "../state/pinning";
import type { Recording } from "../state/store";
import { Chart, marksOf, scaleOf } from "./chart";
import { type Context, Panel } from "./panel";

/** bqplot is slow to redraw, so it follows a running fit at this pace. */
const REDRAW_MS = 300;
const FEED_DELAY_MS = 40;

/** The curves of one run, in the order of the chart's description. */
interface Curves {
  x: number[];
  ys: number[][];
}

/** QE, TE, σ and η over the epochs, with a cursor at the one shown. */
export class ConvergencePanel extends Panel {
  #chart: Chart;
  #cursor = h("div.sw-cursor.sw-on-screen");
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
    const { session, states } = this.context;
    const { current, pinned, setup } = session.store;
    const figure = this.#chart.figure(this.width, this.height);
    const { isMissing } = this.#chart;
    const untrained = current?.run.epochs === 0 && !pinned;
    this.explain(untrained ? "This map came without a history." : "");
    this.#chart.el.style.opacity = current && !untrained ? "1" : "0";
    this.#cursor.hidden = untrained || !states.current || !(figure || isMissing);
    if (!current || !setup || !this.width) return;

    const end = Math.max(1, session.timeline.end);
    const chart = setup.convergence;
    const { margin } = chart;
    const across = this.width - margin.left - margin.right;
    const left = margin.left + (across * session.timeline.epoch) / end;
    this.#cursor.style.cssText = `top:${margin.top}px;bottom:${margin.bottom}px;translate:${left}px`;
    const isUnlike = pinned && !sameUnits(current.run, pinned.run);
    const sampled = current.frames.findLast(({ sample }) => sample)?.epoch;
    const notes = [
      pinned && `dashed: pinned${isUnlike ? ", whose QE is in other units and left out" : ""}`,
      sampled !== undefined && `on a sample to epoch ${sampled}`,
    ].filter((note) => typeof note === "string");
    if (this.#legendChanged(notes.join())) {
      const entries = chart.curves.map(({ symbol, help, color }) =>
        h("span", { title: help }, swatch(color), symbol),
      );
      this.#legend.replaceChildren(
        ...entries,
        ...notes.map((note) => h("span.sw-muted", {}, note)),
      );
    }

    const wait = this.#drawnAt + REDRAW_MS - performance.now();
    if (wait > 0) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => session.repaint(), wait);
      return;
    }
    if (!this.#curvesChanged(current.frames, pinned?.frames, end, figure, isMissing && this.width))
      return;
    this.#drawnAt = performance.now();
    const runs = curvesOf(chart, [current, pinned]);
    if (isUnlike) runs[1].ys[0] = [];
    const highest = chart.headroom * Math.max(...runs.flatMap(({ ys }) => ys[0])) || 1;
    // After the frame has been painted: the map must not wait for the chart.
    if (figure) setTimeout(() => feed(figure, chart, runs, end, highest), FEED_DELAY_MS);
    else if (isMissing) this.#chart.el.replaceChildren(this.#drawSvg(chart, runs, end, highest));
  }

  /** Stands in for bqplot. */
  #drawSvg(chart: ConvergenceChart, runs: Curves[], end: number, highest: number): SVGElement {
    const { curves, margin, headroom } = chart;
    const { width, height } = this;
    const [right, bottom] = [width - margin.right, height - margin.bottom];
    const x = (epoch: number) => margin.left + ((right - margin.left) * epoch) / end;
    const y = (share: number) => bottom - (bottom - margin.top) * share;
    const text = (words: string, px: number, py: number, anchor: string) =>
      svg("text", { x: px, y: py + 4, "text-anchor": anchor }, words);
    const lines = runs.flatMap((run, dashed) =>
      run.ys.map((values, i) => {
        const top = curves[i].side === "left" ? highest : headroom;
        const points = values.map((value, j) => [x(run.x[j]), y(value / top)]);
        const style = { stroke: curves[i].color, "stroke-dasharray": dashed ? "5 4" : "none" };
        return svg("polyline", { points: points.join(), ...style });
      }),
    );
    return svg(
      "svg",
      { class: "sw-svg-chart sw-stand-in", width, height },
      svg("path", { d: `M${x(0)} ${y(1)}V${bottom}H${right}V${y(1)}` }),
      ...epochTicks(end).map((at) => text(number(at), x(at), bottom + 11, "middle")),
      ...ticks(0, highest, 4).map((at) => text(number(at), x(0) - 6, y(at / highest), "end")),
      ...chart.shareTicks.map((at) => text(percent(at), right + 6, y(at / headroom), "start")),
      text(chart.xLabel, x(end / 2), bottom + 25, "middle"),
      text(curves[0].symbol, 4, y(0.5), "start"),
      ...lines,
    );
  }
}

function epochTicks(end: number): number[] {
  return ticks(0, end, 6).filter(Number.isInteger);
}

function curvesOf({ curves }: ConvergenceChart, recordings: (Recording | null)[]): Curves[] {
  const runs: Measures[][] = recordings.map((one) =>
    one ? [...one.run.history, ...one.frames] : [],
  );
  const largest = (key: keyof Measures) =>
    runs.flat().reduce((most, measure) => Math.max(most, measure[key] ?? 0), 0) || 1;
  const units = curves.map(({ key, relative }) => (relative ? largest(key) : 1));
  return runs.map((measures) => ({
    x: measures.map(({ epoch }) => epoch),
    ys: curves.map(({ key }, i) => measures.map((measure) => (measure[key] ?? 0) / units[i])),
  }));
}

/** The figure has two marks for each run: the curves of the left axis, and those of the right. */
function feed(
  figure: ChildModel,
  { curves }: ConvergenceChart,
  runs: Curves[],
  end: number,
  highest: number,
): void {
  const marks = marksOf(figure);
  scaleOf(marks[0], "x").set({ max: end });
  scaleOf(marks[0], "y").set({ max: highest });
  const [epochs, errors] = figure.get<ChildModel[]>("axes");
  epochs.set({ tick_values: Float64Array.from(epochTicks(end)) });
  errors.set({ tick_values: Float64Array.from(ticks(0, highest, 5)) });
  runs.forEach(({ x, ys }, run) => {
    for (const [i, side] of ["left", "right"].entries()) {
      const mark = marks[2 * run + i];
      const y = ys.filter((_, curve) => curves[curve].side === side);
      const visible = y[0].length > 0;
      if (visible) mark.set({ x: Float64Array.from(x), y: y.map((one) => Float64Array.from(one)) });
      mark.set({ visible });
    }
  });
}
