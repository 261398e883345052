import { changeDetector, h, setText } from "../dom";
import { Painter } from "../draw/painter";
import { ticks, whole } from "../format";
import { rowAt } from "../state/path";
import { type Highlight, highlightOf, type RenderState } from "../state/render-state";
import { type Context, Panel } from "./panel";

const LABEL_BAND = 7;
const AXIS = 17;
const INSET = 10;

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
  #changed = changeDetector();

  constructor(context: Context) {
    super(context, "strip", "Time");
    this.body.append(this.#canvas, this.#slider);
    this.title.after(h("div.sw-legend", {}, this.#caption));
    const { link } = context.session;
    this.#slider.addEventListener("input", () => link.set("time", this.#slider.valueAsNumber));
  }

  paint(): void {
    const { session, states, theme } = this.context;
    const state = states.current;
    const sequence = session.store.data?.sequence;
    this.el.hidden = !sequence;
    if (!sequence || !this.width) return;
    if (!this.#changed(state, session.hover, session.lassoed, theme, this.width)) return;
    const painter = new Painter(this.#canvas, this.width, this.height, theme);
    if (!state) return;
    const highlight = highlightOf(state, session);
    const { rows } = state.snapshot.data;
    const x = (time: number) => INSET + ((painter.width - 2 * INSET) * time) / rows;
    const bottom = painter.height - AXIS;
    this.#drawRows(painter, state, highlight);
    for (const at of ticks(0, rows - 1, painter.width / 110).filter(Number.isInteger)) {
      if (x(at) < painter.width - 24) painter.text(whole(at), [x(at), bottom + 9], "center");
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
    if (time === null) words.push("drag along the strip to follow the path");
    else {
      const row = rowAt(sequence, time);
      const node = state.snapshot.frame.winners[row];
      words.push(
        `row ${whole(sequence.times[row])} ${node < 0 ? "has no node" : `is on node ${node}`}`,
      );
      painter.bold(theme.alert, 2, () => painter.line([x(time + 0.5), 1], [x(time + 0.5), bottom]));
    }
    setText(this.#caption, words.join(" · "));
  }

  /** One column of pixels at a time, since it may stand for many rows. */
  #drawRows(
    painter: Painter,
    { snapshot, colors, rows }: RenderState,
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
      if (rows) band(rows.colors[first].css, 0, LABEL_BAND);
      band(colors[winners[first]]?.css ?? painter.theme.empty, top, height, lit ? 0.2 : 1);
      if (!lit) continue;
      const active = winners
        .subarray(first, last)
        .filter((node) => node >= 0 && (selected?.[node] || node === hover));
      const tall = active.length && Math.max(3, (height * active.length) / (last - first));
      band(painter.theme.ink, top + height - tall, tall);
    }
  }
}
