import { button, changeDetector, h, setText } from "../dom";
import { count } from "../format";
import type { Context } from "../panels/panel";
import { usesSegments } from "../state/segments";
import type { Rows, Sort } from "./answers";
import { Pager } from "./pager";
import { refill, Tab } from "./tab";

const NARROWEST_COLUMN = 104;

/** The rows that were searched for, or else those selected, or else all. */
export class RowsTab extends Tab {
  /** The box that finds a row. It lies beside the tabs, so that it is always at hand. */
  readonly search = h("input.sw-field", { type: "search", placeholder: "Find a row" });
  #summary = h("b");
  #down = new Pager("rows", () => this.context.session.repaint());
  #across = new Pager("columns", () => this.context.session.repaint());
  #table = h("table.sw-table.sw-rows");
  #csv: HTMLButtonElement;
  #sort: Sort = null;
  #wantsFirst = false;
  #changed = changeDetector();
  #rowsChanged = changeDetector();
  #dataChanged = changeDetector();
  #selectionChanged = changeDetector();

  constructor(context: Context) {
    super(context, "rows");
    const { session } = context;
    this.search.ariaLabel = "Find a row by its name; Enter shows it on the map";
    this.search.addEventListener("input", () => session.repaint());
    this.search.addEventListener("keydown", ({ key }) => {
      this.#wantsFirst = key === "Enter" && this.search.value.trim() !== "";
      session.repaint();
    });
    const help = "Download these rows, with all their columns, for a spreadsheet";
    this.#csv = this.downloader("csv", "Save CSV", help, () => ({
      file: "rows",
      epoch: context.states.current?.snapshot.frame.epoch,
      nodes: session.link.get("selected_nodes"),
      search: this.search.value,
      sort: this.#sort,
    }));
    this.bar.append(this.#summary, h("span.sw-end", {}, this.#down.el, this.#across.el, this.#csv));
    this.el.append(this.#table);
  }

  paint(): void {
    const { session, states } = this.context;
    const { link, questions, timeline } = session;
    const snapshot = states.current?.snapshot;
    this.#csv.disabled = !this.isLive || !snapshot;
    if (!snapshot || !this.width) return;
    if (this.#dataChanged(snapshot.data.id)) this.#sort = null;
    const selected = link.get("selected_nodes");
    // A selection that the search did not make is what the user now wants to see.
    const isFound = selected.length === 1 && selected[0] === session.found?.node;
    const isNew = this.#selectionChanged(selected.join());
    if (isNew && !isFound && !this.search.matches(":focus")) this.search.value = "";
    const search = this.search.value.trim();
    const nodes = search ? [] : selected;
    if (this.#rowsChanged(nodes.join(), search, this.#sort)) this.#down.page = 0;
    const segments = usesSegments(session) && snapshot.ended && link.get("_segments_revision");
    const width = Math.max(
      1,
      Math.floor(this.width / NARROWEST_COLUMN - (segments === false ? 1 : 2.5)),
    );
    const pages = { page: this.#down.page, across: this.#across.page, width };
    const options = { search, sort: this.#sort, segments, ...pages };
    const found = snapshot.ask("rows", { nodes, options });
    const question = snapshot.question("rows", { nodes, options });
    const isDue = this.isLive && !timeline.playing && !questions.failure(question);
    this.#table.classList.toggle("sw-stale", !found);
    if (!found) {
      const reason = timeline.playing ? "Shown when playback stops." : this.whyNot(question);
      if (!isDue || !this.#table.rows.length) this.say(reason);
      return;
    }
    this.say(snapshot.data.exact ? "" : "Only drawn rows are listed. The CSV has all rows.");
    if (this.#wantsFirst && found.total) this.#locate(found, 0);
    this.#wantsFirst = false;
    if (!this.#changed(found)) return;
    const which = search ? "found" : nodes.length ? "selected" : "in all";
    setText(this.#summary, `${count(found.total, "row")} ${which}`);
    this.#down.show(found);
    this.#across.show({ first: found.firstColumn, total: found.totalColumns, perPage: width });
    this.#fill(found);
  }

  #fill(found: Rows): void {
    const { columns, segments } = found;
    const head = [
      this.#heading(null, found.title || "row"),
      segments && h("th.sw-segment", {}, "segment"),
      ...columns.map(({ name }) => this.#heading(name, name)),
    ];
    const lines = found.names.map((name, row) => {
      const help = found.nodes[row] < 0 ? `${name} has no measurement` : `Show ${name} on the map`;
      const locate = button("locate", name, help, () => this.#locate(found, row));
      Object.assign(locate, { disabled: found.nodes[row] < 0 }).dataset.key = `row ${row}`;
      const texts = [
        ...(segments ? [segments[row]] : []),
        ...columns.map(({ cells }) => cells[row]),
      ];
      return h(
        "tr",
        {},
        h("td", {}, locate),
        ...texts.map((text) => h("td", { title: text }, text)),
      );
    });
    refill(this.#table, h("thead", {}, h("tr", {}, ...head)), h("tbody", {}, ...lines));
  }

  /** A click sorts upwards, then downwards, then not at all. */
  #heading(column: string | null, text: string): HTMLElement {
    const own = this.#sort?.column === column ? this.#sort : null;
    const arrow = own ? (own.descending ? "↓ " : "↑ ") : "";
    const sort = button("sort", arrow + text, `Sort by ${text}`, () => {
      this.#sort = own?.descending ? null : { column, descending: own !== null };
      this.context.session.repaint();
    });
    sort.dataset.key = `sort ${JSON.stringify(column)}`;
    return h("th", own ? { "aria-sort": own.descending ? "descending" : "ascending" } : {}, sort);
  }

  #locate({ names, nodes }: Rows, row: number): void {
    const { session, states } = this.context;
    const snapshot = states.current?.snapshot;
    if (!snapshot || nodes[row] < 0) return;
    session.found = { frame: snapshot.frame, node: nodes[row], name: names[row] };
    // Selecting would replace a list of selected rows, in which the user is reading.
    if (this.search.value.trim()) session.select([nodes[row]]);
    session.changed();
  }
}
