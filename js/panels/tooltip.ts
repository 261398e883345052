import { h, swatch } from "../dom";
import type { Point } from "../draw/geometry";
import { count, number } from "../format";
import { describe } from "../state/layers";
import { describeValue } from "../state/prototypes";
import type { RenderState } from "../state/render-state";

const MOST_COLUMNS = 6;

/** What there is to know about the node under the pointer. */
export class Tooltip {
  readonly el = h("div.sw-tooltip", { role: "status", hidden: "" });

  hide(): void {
    this.el.hidden = true;
  }

  /** Show `node` beside `[x, y]`, within a panel of the given size. */
  show(state: RenderState, node: number, [x, y]: Point, [width, height]: Point): void {
    const { el } = this;
    el.dataset.node = String(node);
    el.replaceChildren(...lines(state, node));
    el.hidden = false;
    const beside = (at: number, size: number, room: number) =>
      Math.max(0, at + 16 + size <= room ? at + 16 : at - 16 - size);
    el.style.left = `${beside(x, el.offsetWidth, width)}px`;
    el.style.top = `${beside(y, el.offsetHeight, height)}px`;
  }
}

function lines({ snapshot, layer, mix }: RenderState, node: number): HTMLElement[] {
  const { run, frame, step } = snapshot;
  const line = (...parts: (string | Node)[]) => h("div", {}, ...parts);
  const cols = run.lattice.grid?.[1];
  const place = cols ? ` (row ${Math.floor(node / cols)}, col ${node % cols})` : "";
  const found = [line(h("b", {}, `Node ${node}`), place)];
  const said = describe(layer, node);
  if (said) found.push(line(said));
  if (step) return [...found, line(`moved by ${number(step.moves[node])}`)];

  const counts = Array.from(mix?.on(node) ?? []);
  const counted = counts.reduce((sum, rows) => sum + rows, 0);
  const sampled = mix && counted !== frame.hits[node] ? `, ${counted} drawn` : "";
  found.push(line(count(frame.hits[node], "row") + sampled));
  const ranked = [...counts.entries()].filter(([, rows]) => rows).sort((a, b) => b[1] - a[1]);
  for (const [position, rows] of mix ? ranked.slice(0, 3) : []) {
    const color = mix?.colors[position].css ?? "";
    found.push(line(swatch(color), `${mix?.names[position]}: ${rows}`));
  }
  if (frame.prototypes && run.ownUnits) {
    const values = frame.prototypes.subarray(node * run.features.length);
    const shown = run.columns.length <= MOST_COLUMNS ? run.columns : [];
    found.push(...shown.map((column) => h("div.sw-muted", {}, describeValue(run, column, values))));
  }
  return found;
}
