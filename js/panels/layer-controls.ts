import { button, changeDetector, h, setPressed, setText } from "../dom";
import { mostlyDead } from "../draw/marks";
import { count } from "../format";
import { layerChoices } from "../state/layers";
import type { RenderState } from "../state/render-state";
import type { Session } from "../state/session";

const MOST_CLUSTERS = 12;

/** The map panel's menu of layers, its trust switch, its caption and the slider for k. */
export class LayerControls {
  readonly menu = h("select.sw-menu", { "data-control": "layer", "aria-label": "Map layer" });
  readonly trust: HTMLElement;
  readonly foot: HTMLElement;
  #caption = h("span.sw-caption");
  #k = h("input", { type: "range", min: 1, max: MOST_CLUSTERS, "data-control": "n_clusters" });
  #kLabel = h("label.sw-inline", { hidden: "" }, "k", this.#k);
  #choicesChanged = changeDetector();
  #session: Session;

  constructor(session: Session, pinned: boolean) {
    const { link } = session;
    this.#session = session;
    this.foot = h("div.sw-legend", {}, !pinned && this.#kLabel, this.#caption);
    const help = "Mark dead nodes, and twists: rows whose two best nodes are not neighbours";
    this.trust = button("trust", "Trust", help, () => link.set("trust", !link.get("trust")));
    this.menu.addEventListener("change", () => link.set("layer", this.menu.value));
    this.#k.addEventListener("input", () => link.set("n_clusters", this.#k.valueAsNumber));
  }

  paint({ layer, snapshot }: RenderState, caption: string): void {
    const { link } = this.#session;
    this.menu.disabled = snapshot.step !== null;
    if (
      this.#choicesChanged(snapshot.data, this.menu.disabled, link.get("layer") === "row_names")
    ) {
      const [own, columns] = layerChoices(this.#session).map((group) =>
        group.map(([value, title]) => h("option", { value }, title)),
      );
      this.menu.replaceChildren(...own, h("optgroup", { label: "Columns" }, ...columns));
      if (snapshot.step) this.menu.replaceChildren(h("option", {}, "Neighbourhood"));
    }
    if (!snapshot.step && this.menu.value !== link.get("layer"))
      this.menu.value = link.get("layer");
    setPressed(this.trust, link.get("trust"));

    this.#kLabel.hidden = link.get("layer") !== "clusters" || snapshot.step !== null;
    const k = link.get("n_clusters") ?? layer.clusters?.count ?? 1;
    this.#k.max = String(Math.max(k, Math.min(MOST_CLUSTERS, snapshot.nodes)));
    this.#k.value = String(k);

    const parts = [caption, layer.note];
    if (link.get("trust") && !snapshot.step) {
      const { twists } = snapshot.frame;
      const { value: hits, note } = snapshot.hits();
      const dead = hits.filter((rows) => rows === 0).length;
      const among = snapshot.data.drawn < snapshot.data.rows ? " among drawn rows" : "";
      const marks = [
        `${mostlyDead(snapshot) ? "blank:" : "×"} ${count(dead, "dead node")}${note && ` ${note}`}`,
        `╱ ${count(twists.length / 2, "twist")}`,
      ];
      parts.push(marks.map((mark) => mark.replaceAll(" ", "\u00a0")).join(" · ") + among);
    }
    setText(this.#caption, parts.filter(Boolean).join(" · "));
    this.#caption.title = this.#caption.textContent;
  }
}
