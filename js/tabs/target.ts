import { button, changeDetector, h, setText, table } from "../dom";
import { exactPercent } from "../format";
import type { Context } from "../panels/panel";
import { layerOfColumn } from "../state/layers";
import { Pager } from "./pager";
import { refill, Tab } from "./tab";

const PER_PAGE = 8;
const RELEVANCE = "A column's share of what the trained columns say about the target; not a cause.";

/** How well the target is predicted, and from which columns. */
export class TargetTab extends Tab {
  #score = h("div.sw-score");
  #method = h("p.sw-line");
  #relevance = h("table.sw-table.sw-relevance");
  #pager = new Pager("columns", () => this.context.session.repaint());
  #changed = changeDetector();

  constructor(context: Context) {
    super(context, "target");
    const foot = h("div.sw-bar", {}, h("span.sw-muted", {}, RELEVANCE), this.#pager.el);
    const halves = [h("div", {}, this.#score, this.#method), h("div", {}, this.#relevance, foot)];
    this.el.append(h("div.sw-halves", {}, ...halves));
  }

  #opener(name: string): HTMLElement {
    const { link } = this.context.session;
    const show = () => link.set("layer", layerOfColumn(name));
    const opener = button("show-column", name, `Show ${name} on the map`, show);
    opener.dataset.key = name;
    return opener;
  }

  paint(): void {
    const { store, questions } = this.context.session;
    const run = store.status?.state === "done" ? store.status.run : null;
    const ofRelevance = run === null ? null : ({ kind: "relevance", run } as const);
    const ofScore = run === null ? null : ({ kind: "score", run } as const);
    const relevance = ofRelevance && questions.ask(ofRelevance);
    const score = ofScore && questions.ask(ofScore);
    setText(this.#method, score?.method ?? `Score on held-out rows: ${this.whyNot(ofScore)}`);
    if (!this.#changed(relevance, score, this.#pager.page)) return;
    const head = [`predicting ${store.data?.target}`, "held out", "baseline"];
    this.#score.replaceChildren(table(head, score?.lines ?? []));
    const { names, shares } = relevance ?? { names: [], shares: [] };
    const lines = this.#pager.slice(names.length, PER_PAGE).map((k) => {
      const bar = h("div.sw-share");
      bar.style.width = `${(100 * shares[k]) / shares[0]}%`;
      const cells = [exactPercent(shares[k]), bar].map((content) => h("td", {}, content));
      return h("tr", {}, h("td", {}, this.#opener(names[k])), ...cells);
    });
    const total = relevance?.total ?? 0;
    const column = names.length < total ? `top ${names.length} of ${total} columns` : "column";
    const headings = [column, "relevance", ""].map((text) => h("th", {}, text));
    refill(this.#relevance, h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...lines));
  }
}
