import { h, swatch } from "../dom";
import type { Point } from "../draw/geometry";
import { count, number, whole } from "../format";
import { describe } from "../state/layers";
import { describeValue } from "../state/prototypes";
import type { RenderState } from "../state/render-state";

const LINE_HEIGHT = 18;
/** In a small view, a long tooltip would hide the panel that shows the same node. */
const mostColumns = (width: number) => (width < 400 ? 6 : 12);

/** What there is to know about the node under the pointer. */
export class Tooltip {
  readonly el = h("div.sw-tooltip", { role: "status", hidden: "" });

  hide(): void {
    this.el.hidden = true;
  }

  /** Show `node` beside `[x, y]`, within a panel of the given size. `column` may be −1. */
  show(
    state: RenderState,
    node: number,
    column: number,
    [x, y]: Point,
    [width, height]: Point,
  ): void {
    const { el } = this;
    el.dataset.node = String(node);
    const facts = [...lines(state, node, column < 0), ...topLines(state, node)];
    const room = Math.min(mostColumns(width), Math.floor(height / LINE_HEIGHT) - facts.length - 2);
    el.replaceChildren(...facts, ...prototypeLines(state, node, column, room));
    el.hidden = false;
    const beside = (at: number, size: number, room: number) =>
      Math.max(0, at + 16 + size <= room ? at + 16 : at - 16 - size);
    el.style.left = `${this.#outside(width, height) ?? beside(x, el.offsetWidth, width)}px`;
    el.style.top = `${beside(y, el.offsetHeight, height)}px`;
  }

  /** A tooltip that would hide much of its panel goes beside the panel, if the view has room. */
  #outside(width: number, height: number): number | undefined {
    const { el } = this;
    if (el.offsetWidth * el.offsetHeight < 0.25 * width * height) return;
    const panel = el.parentElement?.getBoundingClientRect();
    const view = el.closest(".somwidget")?.getBoundingClientRect();
    if (!panel || !view) return;
    if (panel.left - view.left > el.offsetWidth + 4) return -el.offsetWidth - 4;
    return view.right - panel.right > el.offsetWidth + 4 ? width + 4 : undefined;
  }
}

function lines(
  { snapshot, layer, mix, scale }: RenderState,
  node: number,
  withLayer: boolean,
): HTMLElement[] {
  const { run, step } = snapshot;
  const line = (...parts: (string | Node)[]) => h("div", {}, ...parts);
  const cols = run.lattice.grid?.[1];
  const place = cols ? ` (row ${Math.floor(node / cols)}, col ${node % cols})` : "";
  const found = [line(h("b", {}, `Node ${node}`), place)];
  const said = describe(layer, node, scale);
  if (said && withLayer) found.push(line(said));
  if (step) return [...found, line(`moved by ${number(step.moves[node])}`)];

  const counts = Array.from(mix?.on(node) ?? []);
  const counted = counts.reduce((sum, rows) => sum + rows, 0);
  const { value: hits, note } = snapshot.hits();
  const drawn = mix && counted !== hits[node] && `${whole(counted)} drawn`;
  found.push(
    line([`${count(hits[node], "row")} ${note}`.trim(), drawn].filter(Boolean).join(", ")),
  );
  const ranked = [...counts.entries()].filter(([, rows]) => rows).sort((a, b) => b[1] - a[1]);
  for (const [position, rows] of mix ? ranked.slice(0, 3) : []) {
    const color = mix?.colors[position].css ?? "";
    found.push(line(swatch(color), `${mix?.names[position]}: ${whole(rows)}`));
  }
  const arrows = layer.arrows ?? [];
  for (let i = 0; i < arrows.length; i += 3) {
    if (arrows[i] === node)
      found.push(line(`→ node ${arrows[i + 1]}: ${count(arrows[i + 2], "time")}`));
  }
  return found;
}

function topLines({ top }: RenderState, node: number): HTMLElement[] {
  const listed = (title: string, texts: string[] = []) =>
    texts.some(Boolean)
      ? [h("div", {}, title), ...texts.map((text) => h("div.sw-muted", {}, text))]
      : [];
  const names = top?.names[node] ?? [];
  const halves = [names.slice(0, 3), names.slice(3)].filter((half) => half.length);
  return [
    ...listed(
      "top features:",
      halves.map((half) => half.join(", ")),
    ),
    ...listed("nearest rows:", top?.exemplars?.[node]),
  ];
}

/** The prototype in the column under the pointer, or in all columns if they fit into `room` lines. */
function prototypeLines(
  { snapshot, layer }: RenderState,
  node: number,
  column: number,
  room: number,
) {
  const { run, frame, step } = snapshot;
  const prototypes = column < 0 ? run.ownUnits && frame.prototypes : layer.planes;
  const columns = column < 0 ? run.columns : [run.columns[column]];
  if (!prototypes || step || (column < 0 && columns.length > room)) return [];
  const values = prototypes.subarray(node * run.features.length);
  return [
    h("div", {}, run.ownUnits ? "prototype:" : "prototype, without units:"),
    ...columns.map((one) => h("div.sw-muted", {}, describeValue(run, one, values))),
  ];
}
