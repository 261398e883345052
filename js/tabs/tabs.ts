import { changeDetector, h } from "../dom";
import type { Context, Part } from "../panels/panel";
import { aboutSegments } from "../state/segments";
import { ColumnsTab } from "./columns";
import { RowsTab } from "./rows";
import { SegmentsTab } from "./segments";
import type { Tab } from "./tab";
import { TargetTab } from "./target";

const TITLES = { target: "Target", columns: "Columns", segments: "Segments", rows: "Rows" };
type Name = keyof typeof TITLES | "overview";

/** The strip of tabs. The first shows the panels Convergence and Selection side by side. */
export class Tabs implements Part {
  readonly el = h("div.sw-tabs");
  readonly panes: Partial<Record<Name, Tab>>;
  #context: Context;
  #buttons = new Map<Name, HTMLButtonElement>();
  #rows: RowsTab | null;
  #open: Name = "overview";
  #dataChanged = changeDetector();

  constructor(context: Context) {
    const { host } = context;
    this.#context = context;
    this.#rows = host && new RowsTab(context);
    this.panes = {
      target: new TargetTab(context),
      ...(host && { columns: new ColumnsTab(context) }),
      segments: new SegmentsTab(context),
      ...(this.#rows && { rows: this.#rows }),
    };
    this.#add("overview", h("span.sw-wide", {}, "Convergence · "), "Selection");
    for (const [name, pane] of Object.entries(this.panes)) {
      pane.el.ariaLabel = TITLES[name as keyof typeof TITLES];
      this.#add(name as Name, pane.el.ariaLabel);
    }
    const list = h("div", { role: "tablist" }, ...this.#buttons.values());
    list.addEventListener("keydown", (event) => this.#walk(event));
    this.el.append(list, this.#rows?.search ?? "");
    this.#rows?.search.addEventListener("input", () => this.#show("rows"));
  }

  paint(): void {
    const { session, host } = this.#context;
    const { data, current } = session.store;
    if (data && this.#dataChanged(data.id)) {
      const question = current && aboutSegments("profile", current.run, session);
      const hasSegments = Boolean(host || (question && session.questions.ask(question, false)));
      this.#button("target").hidden = data.target === null;
      this.#button("segments").hidden = !hasSegments;
      this.el.hidden = !hasSegments && data.target === null;
      if (data.target !== null) this.#open = "target";
      else if (!host && hasSegments) this.#open = "segments";
    }
    if (this.#rows) this.#rows.search.hidden = !data?.hasRowNames && this.#open !== "rows";
    for (const [name, button] of this.#buttons) {
      const isOpen = name === this.#open;
      if (button.ariaSelected !== String(isOpen))
        Object.assign(button, { ariaSelected: String(isOpen), tabIndex: isOpen ? 0 : -1 });
      const pane = this.panes[name];
      if (pane) pane.el.hidden = !isOpen;
    }
    this.el.dataset.open = this.#open;
    this.panes[this.#open]?.paint();
  }

  #button(name: Name): HTMLButtonElement {
    return this.#buttons.get(name) as HTMLButtonElement;
  }

  #add(name: Name, ...content: (Node | string)[]): void {
    const button = h("button", { type: "button", role: "tab", "data-action": name }, ...content);
    button.hidden = name === "target";
    button.addEventListener("click", () => {
      this.#show(name);
      if (name === "segments") this.#context.session.link.set("layer", "clusters");
    });
    this.#buttons.set(name, button);
  }

  #show(name: Name): void {
    this.#open = name;
    this.#context.session.repaint();
  }

  /** Arrows move the focus along the tabs, and Enter or Space opens one. */
  #walk(event: KeyboardEvent): void {
    const buttons = [...this.#buttons.values()].filter((button) => !button.hidden);
    const at = buttons.indexOf(event.target as HTMLButtonElement);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    buttons.at(to % buttons.length)?.focus();
  }
}
