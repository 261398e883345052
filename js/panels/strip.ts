import { button, changeDetector, h, setText } from "../dom";
import { Painter, pixelRatio } from "../draw/painter";
import { ticks, whole } from "../format";
import { rowAt, timeOf } from "../state/path";
import { type Highlight, highlightOf, type RenderState } from "../state/render-state";
import { keyOfRows, keyOfScale } from "./legend";
import { type Context, Panel } from "./panel";

const LABEL_BAND = 7;
const AXIS = 17;
const INSET = 10;
const EVENT = 3;

/** A sequence from left to right: the node of every row, and when the selection was active. */
export class StripPanel extends Panel {
  #canvas = h("canvas.sw-canvas");
  #slider = h("input.sw-scrubber", {
    type: "range",
    min: 0,
    "data-control": "time",
    "aria-label": "Time",
  });
  #caption = h("span.sw-caption");
  #usage = h("span.sw-caption.sw-on-screen", {}, "· drag along the strip to follow the path");
  #clear: HTMLElement;
  #changed = changeDetector();

  constructor(context: Context) {
    super(context, "strip", "Time");
    this.body.append(this.#canvas, this.#slider);
    this.title.after(h("div.sw-legend", {}, this.#caption, this.#usage));
    const { link } = context.session;
    this.#slider.addEventListener("input", () => link.set("time", this.#slider.valueAsNumber));
    const clear = () => link.set("time", null);
    this.#slider.addEventListener("dblclick", clear);
    this.#clear = button("clear-path", "Clear", "Take the path away (Escape)", clear);
    this.tools.prepend(this.#clear);
  }

  paint(): void {
    const { session, states, theme } = this.context;
    const state = states.current;
    const sequence = session.store.data?.sequence;
    this.el.hidden = !sequence;
    if (!sequence || !this.width) return;
    if (!this.#changed(state, session.hover, session.lassoed, theme, this.width, pixelRatio()))
      return;
    const painter = new Painter(this.#canvas, this.width, this.height, theme);
    if (!state) return;
    const highlight = highlightOf(state, session);
    const { rows } = state.snapshot.data;
    const x = (time: number) => INSET + ((painter.width - 2 * INSET) * time) / rows;
    const bottom = painter.height - AXIS;
    this.#drawRows(painter, state, highlight);
    const marks = ticks(0, rows - 1, painter.width / 130).filter(Number.isInteger);
    for (const at of marks) {
      const text = timeOf(sequence, at, marks[1]) ?? whole(at);
      const half = painter.ctx.measureText(text).width / 2;
      const middle = Math.max(half + 2, Math.min(painter.width - half - 2, x(at + 0.5)));
      painter.stroke(theme.muted, 1, () =>
        painter.line([x(at + 0.5), bottom], [x(at + 0.5), bottom + 2]),
      );
      painter.text(text, [middle, bottom + 10], "center");
    }
    if ((sequence.parts.at(-1) ?? 0) < painter.width / 6) {
      painter.stroke(theme.paper, 1.5, () => {
        sequence.parts.forEach((part, row) => {
          const at = x(sequence.times[row]);
          if (row && part !== sequence.parts[row - 1]) painter.line([at, 0], [at, bottom]);
        });
      });
    }

    const time = session.link.get("time");
    this.#slider.max = String(rows - 1);
    this.#slider.value = String(time ?? 0);
    const lit = highlight.selected || highlight.hover >= 0;
    const words = [lit ? "bars: share of rows on the lit nodes" : "each row in its node's colour"];
    this.#usage.hidden = time !== null;
    this.#clear.hidden = time === null;
    if (time !== null) {
      const row = rowAt(sequence, time);
      const node = state.snapshot.frame.winners[row];
      const own = timeOf(sequence, time, 1);
      const name = `row ${whole(sequence.times[row])}`;
      const place = node < 0 ? "has no node" : `is on node ${node}`;
      words.push(`${own ? `${own} (${name})` : name} ${place}`);
      painter.bold(theme.alert, 2, () => painter.line([x(time + 0.5), 1], [x(time + 0.5), bottom]));
    }
    setText(this.#caption, words.join(" · "));
  }

  protected override keys(): HTMLElement[] {
    const { states, session } = this.context;
    const state = states.current;
    if (!state) return [];
    const scale = state.scale && keyOfScale(state.layer.caption, state.scale);
    return [h("div.sw-legend", {}, scale), keyOfRows(session, state)];
  }

  /** One column of pixels at a time. The rows that it stands for share its height. */
  #drawRows(
    painter: Painter,
    { snapshot, colors, rows, column: labels }: RenderState,
    { selected, hover }: Highlight,
  ): void {
    const { winners } = snapshot.frame;
    const across = painter.width - 2 * INSET;
    const top = rows ? LABEL_BAND + 2 : 0;
    const height = painter.height - AXIS - top;
    const lit = selected || hover >= 0;
    for (let column = 0; column < across; column++) {
      const first = Math.floor((column * winners.length) / across);
      const last = Math.max(first + 1, Math.floor(((column + 1) * winners.length) / across));
      const band = (color: string, y: number, tall: number, alpha = 1) =>
        painter.fill(color, () => painter.ctx.rect(INSET + column, y, 1, tall), alpha);
      const stack = (colorOf: (row: number) => string, from: number, tall: number, alpha = 1) => {
        const counts = new Map<string, number>();
        for (let row = first; row < last; row++)
          counts.set(colorOf(row), (counts.get(colorOf(row)) ?? 0) + 1);
        let y = from;
        for (const [color, n] of [...counts].sort()) {
          band(color, y, (tall * n) / (last - first), alpha);
          y += (tall * n) / (last - first);
        }
      };
      if (rows) stack((row) => rows.colors[row].css, 0, LABEL_BAND);
      stack((row) => colors[winners[row]]?.css ?? painter.theme.empty, top, height, lit ? 0.2 : 1);
      if (!lit) continue;
      const active = winners
        .subarray(first, last)
        .filter((node) => node >= 0 && (selected?.[node] || node === hover));
      const tall = active.length && Math.max(3, (height * active.length) / (last - first));
      band(painter.theme.ink, top + height - tall, tall);
    }
    if (!rows || labels?.kind !== "category") return;
    // A label that would fill only a few pixels in all is drawn wider than it is.
    const sizes = new Map<number, number>();
    for (const code of labels.codes) sizes.set(code, (sizes.get(code) ?? 0) + 1);
    const width = across / winners.length;
    labels.codes.forEach((code, row) => {
      if (width >= EVENT || (sizes.get(code) ?? 0) * width > 3 * EVENT) return;
      const left = Math.round(INSET + (row + 0.5) * width - EVENT / 2);
      painter.fill(rows.colors[row].css, () => painter.ctx.rect(left, 0, EVENT, LABEL_BAND));
    });
  }
}
