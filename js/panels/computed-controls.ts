import { changeDetector, h, swatch } from "../dom";
import type { RenderState } from "../state/render-state";
import type { Session } from "../state/session";
import type { Groups } from "../tabs/answers";

/** Under the map: the menus of the groups that are compared, or the key to the stars. */
export class ComputedControls {
  readonly el = h("div.sw-legend.sw-computed", { hidden: "" });
  #menus = ["Column of groups", "First group", "Second group"].map((label, k) =>
    h("select.sw-field", { "aria-label": label, "data-control": `compare-${k}` }),
  );
  #comparison = h("span.sw-compare", {}, this.#menus[0], this.#menus[1], "vs", this.#menus[2]);
  #changed = changeDetector();
  #session: Session;

  constructor(session: Session) {
    this.#session = session;
    const [column, first, second] = this.#menus;
    const compare = (groups: Groups) => session.link.set("compare", groups);
    column.addEventListener("change", () => compare([column.value, null, null]));
    const chooseLevels = () => {
      const isRest = second.selectedIndex === 0 || second.value === first.value;
      compare([column.value, first.value, isRest ? null : second.value]);
    };
    first.addEventListener("change", chooseLevels);
    second.addEventListener("change", chooseLevels);
  }

  paint({ layer, palette, snapshot }: RenderState): void {
    const name = this.#session.link.get("layer");
    if (!this.#changed(layer.computed, name)) return;
    const stars = layer.computed?.stars;
    // A pinned map follows the menus of the current one.
    const groups = snapshot.run.pinned ? undefined : layer.computed?.groups;
    // While the next answer is due, the menus stay, and so does the focus.
    if (!groups && name === "comparison" && this.#comparison.isConnected) return;
    this.el.hidden = !stars && !groups;
    if (!groups) {
      const key = stars?.names.map((one, k) => h("span", {}, swatch(palette.cluster(k).css), one));
      this.el.replaceChildren(...(key ?? []));
      return;
    }
    const { chosen, columns, levels } = groups;
    const choices = [[...new Set([...columns, chosen[0]])], levels, levels];
    this.#menus.forEach((menu, k) => {
      const options = choices[k].map((one) => new Option(one, one, false, one === chosen[k]));
      menu.replaceChildren(...(k === 2 ? [new Option("the others")] : []), ...options);
    });
    if (!this.#comparison.isConnected) this.el.replaceChildren(this.#comparison);
  }
}
