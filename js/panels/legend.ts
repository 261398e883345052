import { button, changeDetector, h, swatch } from "../dom";
import { count, whole } from "../format";
import { endLabels, type Scale } from "../state/colors";
import { nodesWhere, type RenderState } from "../state/render-state";
import type { Session } from "../state/session";

/** What the rows' colours mean. An entry selects its nodes. */
export class Legend {
  readonly el = h("div.sw-legend");
  #changed = changeDetector();
  #session: Session;
  #state?: RenderState;

  constructor(session: Session) {
    this.#session = session;
  }

  paint(state: RenderState): void {
    this.#state = state;
    const { column, overlay, snapshot } = state;
    // A column of clusters or of prototypes is new in every frame, but its entries are not.
    if (
      !this.#changed(
        state.layer.clusters ?? (state.layer.levels ? state.layer.caption : column),
        overlay,
        overlay && snapshot.final,
        snapshot.data,
      )
    )
      return;
    const note = (text: string) => h("span.sw-muted", {}, text);
    const entries = this.#entries(state);
    const { rows, drawn } = snapshot.data;
    if (drawn < rows) entries.push(note(`${whole(drawn)} of ${count(rows, "row")} drawn`));
    if (overlay) {
      entries.push(h("span", {}, `◇ ${count(overlay.rows, "new row")}`));
      entries.push(h("span.sw-alert", {}, `× ${whole(overlay.anomalies)} unusual`));
      if (!snapshot.final) entries.push(note("on the final map"));
    }
    this.el.replaceChildren(...entries);
  }

  #entries({ column, palette, rows }: RenderState): HTMLElement[] {
    if (!column) return rows ? [h("span.sw-muted", {}, "rows in their own colours")] : [];
    if (rows?.scale) return [keyOfScale(column.name, rows.scale)];
    if (column.kind !== "category") return [];
    const names = column.missing ? [...column.categories, "missing"] : column.categories;
    return names.map((name, position) => {
      const color = column.colors[position] ?? palette.missing.css;
      const content = h("span", {}, swatch(color), name);
      const help = `${name}: select its nodes`;
      return button("legend", content, help, (event) => this.#select(position, event.shiftKey));
    });
  }

  #select(position: number, extend: boolean): void {
    const { mix, snapshot, layer } = this.#state ?? {};
    if (!snapshot || snapshot.run.pinned) return;
    const groups = layer?.clusters?.groups ?? layer?.levels;
    const nodes = groups
      ? nodesWhere(snapshot.nodes, (node) => groups[node] === position)
      : (mix?.nodesOf(position) ?? []);
    if (nodes.length) this.#session[layer?.clusters ? "selectCluster" : "select"](nodes, extend);
  }
}

/** The legend of the rows, for a picture of a panel that has none of its own. */
export function keyOfRows(session: Session, state: RenderState): HTMLElement {
  const legend = new Legend(session);
  legend.paint(state);
  return legend.el;
}

export function keyOfScale(name: string, scale: Scale): HTMLElement {
  const [low, high] = endLabels(scale);
  const ramp = swatch(`linear-gradient(90deg, ${scale.colors.map(({ css }) => css).join()})`);
  ramp.classList.add("sw-ramp");
  return h("span", {}, `${name} `, h("span.sw-scale", {}, `${low} `, ramp, high));
}
