import { changeDetector, h, setText, svg } from "../dom";
import { count, exactPercent, whole } from "../format";
import type { Context } from "../panels/panel";
import type { ColumnLine, Transform } from "./answers";
import { Pager } from "./pager";
import { field, refill, Tab } from "./tab";

const TRANSFORMS: Transform[] = [null, "log", "sqrt", "rank", "asinh"];
const PERIODS = [7, 12, 24, 360];
const HEADINGS = ["train on", "kind", "values", "gaps", "weight", "transform"];

/** Every column, with its part in training. */
export class ColumnsTab extends Tab {
  #search = h("input.sw-field", { type: "search", placeholder: "Find a column" });
  #categories = h("input", { type: "checkbox", "data-control": "all-categories" });
  #categoriesText = h("span");
  #categoriesLabel = h("label.sw-check", { hidden: "" }, this.#categories, this.#categoriesText);
  #pager = new Pager("columns", () => this.context.session.repaint());
  #lines = h("tbody");
  #changed = changeDetector();

  constructor(context: Context) {
    super(context, "columns");
    this.#search.ariaLabel = this.#search.placeholder;
    this.#search.addEventListener("input", () => {
      this.#pager.page = 0;
      context.session.repaint();
    });
    this.#categories.addEventListener("change", () =>
      this.send({ type: "switch_categories", on: this.#categories.checked }),
    );
    this.bar.append(this.#search, this.#categoriesLabel, this.#pager.el);
    const head = h("tr", {}, ...HEADINGS.map((text) => h("th", {}, text)));
    this.el.append(h("table.sw-table.sw-columns", {}, h("thead", {}, head), this.#lines));
  }

  paint(): void {
    const { store, questions } = this.context.session;
    if (!store.status) return;
    const options = { search: this.#search.value, page: this.#pager.page };
    const question = { kind: "columns", run: store.status.run, options } as const;
    const found = questions.ask(question);
    this.#lines.inert = this.#categories.disabled = !this.isLive;
    if (!found) {
      const isDue = this.isLive && this.#lines.rows.length && !questions.failure(question);
      if (!isDue) this.say(this.whyNot(question));
      return;
    }
    const sample = found.rows < (store.data?.rows ?? 0);
    const basis = sample ? `Values and gaps are those of ${count(found.rows, "drawn row")}.` : "";
    this.say(found.total ? basis : "No column has that in its name.");
    // After a refusal, the controls go back to what holds.
    if (!this.#changed(found, store.notice || null) || this.#isAwaited(found)) return;
    this.#pager.show(found);
    const { categories, trainedCategories } = found;
    this.#categoriesLabel.hidden = !categories;
    this.#categories.checked = trainedCategories === categories;
    this.#categories.indeterminate = trainedCategories > 0 && trainedCategories < categories;
    setText(this.#categoriesText, `Include categories (${whole(categories)})`);
    refill(this.#lines, ...found.lines.map((line) => this.#line(line, found.rows)));
  }

  #shown: unknown;
  /** Whether only a notice has gone, because a new command is under way. */
  #isAwaited(found: unknown): boolean {
    const isSame = found === this.#shown;
    this.#shown = found;
    return isSame && !this.context.session.store.notice;
  }

  #line(line: ColumnLine, rows: number): HTMLElement {
    const { name, gaps, extent, reason } = line;
    const on = h("input", { type: "checkbox", "data-key": `on ${name}` });
    Object.assign(on, { checked: line.trained, disabled: !line.switchable });
    on.onchange = () => this.send({ type: "switch_column", name, on: on.checked });
    const missing = `${whole(gaps)} of ${count(rows, "row")}`;
    const rest = line.trained
      ? [h("td", {}, this.#weight(line)), h("td", {}, line.transformable && this.#transform(line))]
      : [h("td.sw-muted", { colspan: 2, title: reason }, `left out: ${reason}`)];
    return h(
      "tr",
      { "data-column": name },
      h("td", { title: name }, h("label.sw-check", {}, on, h("span", {}, name))),
      h("td.sw-muted", {}, line.kind),
      h("td.sw-muted", { title: extent }, histogram(line), h("span", {}, extent)),
      h("td.sw-muted", { title: missing }, gaps ? exactPercent(gaps / rows) : "none"),
      ...rest,
    );
  }

  #weight({ name, weight }: ColumnLine): HTMLElement {
    const value = Number(weight.toPrecision(3));
    const attributes = { type: "number", min: 0, step: "any", value, "data-key": `weight ${name}` };
    return field({ ...attributes, "aria-label": `Weight of ${name}` }, (text) =>
      this.send({ type: "weigh_column", name, weight: text === "" ? 1 : Number(text) }),
    );
  }

  #transform({ name, transform }: ColumnLine): HTMLElement {
    const label = (one: Transform) => [one ?? "none"].flat().join(" ");
    const usual = [...TRANSFORMS, ...PERIODS.map((period): Transform => ["cyclic", period])];
    const choices = usual.map(label).includes(label(transform)) ? usual : [...usual, transform];
    const menu = h(
      "select.sw-field",
      { "aria-label": `Transform of ${name}`, "data-key": `transform ${name}` },
      ...choices.map((one) => new Option(label(one))),
    );
    menu.value = label(transform);
    menu.onchange = () =>
      this.send({ type: "transform_column", name, transform: choices[menu.selectedIndex] });
    return menu;
  }
}

function histogram({ bars, kind }: ColumnLine): SVGElement {
  const most = Math.max(...bars);
  const width = Math.min(12, 80 / bars.length);
  const gap = kind === "category" || bars.length < 10 ? 1 : 0.4;
  const shapes = Array.from(bars, (rows, i) => {
    const height = rows && Math.max(1, (16 * rows) / most);
    return `M${i * width} 16v${-height}h${width - gap}v${height}z`;
  });
  const attributes = { class: "sw-histogram", viewBox: "0 0 80 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: shapes.join("") }));
}
