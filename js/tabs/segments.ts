import { button, changeDetector, h, setText, swatch } from "../dom";
import { count, whole } from "../format";
import type { Context } from "../panels/panel";
import { nodesWhere } from "../state/render-state";
import { aboutSegments } from "../state/segments";
import type { Clusters, Profile, TabAnswers } from "./answers";
import { Pager } from "./pager";
import { field, refill, Tab } from "./tab";

type Named = Clusters & Required<Pick<Clusters, "named">>;

const NARROWEST_COLUMN = 76;
const STABILITY =
  "The mean overlap with the best match when the map is trained again on resampled rows";

/** The segments: their names, sizes and stability, the edits, and their profile. */
export class SegmentsTab extends Tab {
  #number: HTMLInputElement;
  #destination = h("select.sw-field", {
    "data-control": "move",
    "aria-label": "Put the selection in",
  });
  #undo = button("undo", "Undo", "Undo the last edit", () => this.#travel("undo"));
  #redo = button("redo", "Redo", "Make the undone edit again", () => this.#travel("redo"));
  #test = button("test", "Test stability", "Train 20 more maps, which takes a while", () => {
    this.#insisted = this.#subject;
    this.context.session.repaint();
  });
  #list = h("table.sw-table.sw-segments");
  #profile = h("table.sw-table.sw-profile");
  #finding = h("p.sw-line");
  #linePager = new Pager("lines", () => this.context.session.repaint());
  #caption = h("span.sw-muted");
  #pager = new Pager("segments", () => this.context.session.repaint());
  #content: HTMLElement;
  #found: Named | null = null;
  /** The run and revision shown, and those whose slow test was asked for. */
  #subject = "";
  #insisted = "";
  /** The segment that was just made, whose name the user will want to type. */
  #toName: string | null = null;
  #changed = changeDetector();
  #selectionChanged = changeDetector();

  constructor(context: Context) {
    super(context, "segments");
    const { link } = context.session;
    const limits = { type: "number", min: 1, "data-control": "n_segments" };
    this.#number = field(limits, (text) => {
      const k = Math.min(Math.max(1, Math.round(Number(text))), Number(this.#number.max));
      link.set("n_clusters", text === "" ? null : k);
    });
    this.#destination.addEventListener("change", () => this.#move());
    const files = [
      this.downloader("report", "Save report", "Download a page to hand over", () => ({
        file: "report",
      })),
      this.downloader("save-segments", "Save file", "Download the segments for segments=", () => ({
        file: "segments",
      })),
    ];
    if (context.host) {
      const number = h("label.sw-check", {}, "Number", this.#number);
      const history = h("span", {}, this.#undo, this.#redo);
      this.bar.append(number, this.#destination, history, h("span.sw-end", {}, ...files));
    }
    const foot = h(
      "div.sw-bar",
      {},
      this.#caption,
      h("span.sw-end", {}, this.#linePager.el, this.#pager.el),
    );
    const list = h("div", {}, this.#list, this.#test, this.#finding);
    this.#content = h("div.sw-halves", {}, list, h("div", {}, this.#profile, foot));
    this.el.append(this.#content);
  }

  paint(): void {
    const { session } = this.context;
    const { store, questions, link } = session;
    const run = store.status?.state === "done" ? store.current?.run : undefined;
    const question = run ? aboutSegments("clusters", run, session) : null;
    const found = question && questions.ask(question);
    const profile = run && questions.ask(aboutSegments("profile", run, session));
    const isDue = Boolean(question && this.isLive && !questions.failure(question));
    this.#number.max = String(
      Math.min(100, (store.current?.run.lattice.positions.length ?? 2) / 2),
    );
    this.#number.disabled = !this.isLive;
    this.#content.classList.toggle("sw-stale", !found?.named && !isDue);
    this.#content.inert = !found?.named && !isDue;
    if (!run || !found?.named) {
      const unnamed = "Only the segments that were on screen have names here.";
      if (!isDue || !this.#found) this.say(found && !isDue ? unnamed : this.whyNot(question));
      return;
    }
    this.#found = found as Named;
    this.#subject = `${run.id} ${link.get("_segments_revision")}`;
    this.say(found.named.note);
    setText(this.#finding, found.named.finding);
    this.#paintTools(this.#found);

    // An answer may already be that of the next edit.
    if (profile?.sizes.length !== found.count + 1) return;
    const insist = this.#insisted === this.#subject ? { insist: true } : {};
    const test = aboutSegments("stability", run, session, insist);
    const stability = questions.ask(test);
    const pending = questions.failure(test) || (this.isLive ? "testing…" : "not tested");
    this.#test.hidden = !this.isLive || stability?.values.length !== 0;
    const across = Math.max(
      2,
      Math.floor((0.74 * this.#profile.offsetWidth) / NARROWEST_COLUMN) - 1,
    );
    const inputs = [found, profile, stability, pending, store.notice, across, this.#pager.page];
    if (!this.#changed(...inputs, this.#linePager.page)) return;
    const shown = this.#pager.slice(found.count, across);
    this.#paintList(this.#found, profile, stability, pending);
    this.#paintProfile(this.#found, profile, shown);
  }

  #paintTools({ count: segments, named }: Named): void {
    const { link } = this.context.session;
    if (!this.#number.dataset.typing)
      this.#number.value = this.#number.defaultValue = `${segments}`;
    this.#undo.ariaDisabled = String(!named.canUndo || !this.isLive);
    this.#redo.ariaDisabled = String(!named.canRedo || !this.isLive);
    const nodes = link.get("selected_nodes").length;
    if (!this.#selectionChanged(named, nodes)) return;
    this.#destination.disabled = !nodes;
    const prompt = nodes ? `Put ${count(nodes, "selected node")} in…` : "Select nodes to move…";
    const names = named.names.map((name) => new Option(name));
    this.#destination.replaceChildren(new Option(prompt), new Option("a new segment"), ...names);
  }

  #paintList(
    found: Named,
    { sizes, shares }: Profile,
    stability: TabAnswers["stability"] | null,
    pending: string,
  ): void {
    const editable = Boolean(this.context.host);
    const lines = found.named.names.map((name, k) => {
      const value = stability?.values[k]?.toFixed(2) ?? "";
      const verdict = stability ? (stability.verdicts[k] ?? "not tested") : pending;
      const tag = verdict === "unstable" ? "td.sw-alert" : "td";
      return h(
        "tr",
        {},
        h(
          "td",
          { title: name },
          h("div.sw-check", {}, this.#badge(found, k), editable ? this.#name(name, k) : name),
        ),
        h("td", {}, whole(sizes[k])),
        h("td.sw-muted", {}, shares[k]),
        h(tag, { title: verdict }, `${value} ${verdict}`),
        editable && h("td", {}, found.count > 1 && this.#merger(found.named.names, k)),
      );
    });
    const head = ["segment", "rows", ""].map((text) => h("th", {}, text));
    head.push(h("th", { title: STABILITY }, "stability"), ...(editable ? [h("th")] : []));
    refill(this.#list, h("thead", {}, h("tr", {}, ...head)), h("tbody", {}, ...lines));
    const made = found.named.names.indexOf(this.#toName ?? "");
    if (made < 0) return;
    this.#toName = null;
    const name = lines[made].querySelector("input");
    if (this.#undo.matches(":focus")) name?.focus();
    if (name?.matches(":focus")) name.select();
  }

  #paintProfile({ named, count: all }: Named, profile: Profile, shown: number[]): void {
    const head = shown.map((k) =>
      h("th", { title: named.names[k] }, h("span", {}, swatch(this.#color(k)), named.names[k])),
    );
    const lines = this.#linePager.slice(profile.lines.length, profile.perPage).map((line) => {
      const { name, cells, salience } = profile.lines[line];
      const tinted = shown.map((k) => {
        const cell = h("td", { title: cells[k] }, cells[k]);
        const strength = Math.min(0.5, 0.3 * Math.abs(salience[k]));
        cell.style.background = `rgb(${salience[k] > 0 ? "230 120 50" : "60 135 200"} / ${strength})`;
        return cell;
      });
      return h(
        "tr",
        {},
        h("td", { title: name }, name),
        ...tinted,
        h("td.sw-muted", {}, cells[all]),
      );
    });
    this.#profile.replaceChildren(
      h("thead", {}, h("tr", {}, h("th", {}, "mean or share"), ...head, h("th", {}, "all rows"))),
      h("tbody", {}, ...lines),
    );
    const some = profile.isCut ? "These are the most telling lines. " : "";
    const drawn = this.context.session.store.data?.exact ? "" : " Drawn rows only.";
    const key = `Orange is above all rows, blue below.${drawn}`;
    setText(this.#caption, some + key);
  }

  #color(k: number): string {
    return this.context.states.current?.palette.cluster(k).css ?? "";
  }

  #badge({ groups, named }: Named, k: number): HTMLElement {
    const nodes = () => nodesWhere(groups.length, (node) => groups[node] === k);
    const badge = button(
      "select-segment",
      swatch(this.#color(k)),
      `Select ${named.names[k]}`,
      (event) => this.context.session.select(nodes(), event.shiftKey),
    );
    badge.dataset.key = `select ${k}`;
    return badge;
  }

  #name(name: string, k: number): HTMLElement {
    const attributes = { value: name, "aria-label": `Name of segment ${k + 1}` };
    return field({ ...attributes, "data-key": `name ${k}` }, (text) =>
      this.#edit("rename", { [name]: text.trim() }),
    );
  }

  #merger(names: string[], k: number): HTMLElement {
    const others = names.filter((_, other) => other !== k);
    const menu = h(
      "select.sw-field",
      { "aria-label": `Merge ${names[k]}`, "data-key": `merge ${k}` },
      new Option("Merge…"),
      ...others.map((name) => new Option(`into ${name}`)),
    );
    menu.onchange = () => this.#edit("merge", others[menu.selectedIndex - 1], names[k]);
    return menu;
  }

  #move(): void {
    const { session } = this.context;
    const names = this.#found?.named.names ?? [];
    let fresh = names.length + 1;
    while (names.includes(`segment ${fresh}`)) fresh++;
    const to = names[this.#destination.selectedIndex - 2] ?? `segment ${fresh}`;
    this.#edit("move", session.link.get("selected_nodes"), to);
    this.#toName = names.includes(to) ? null : to;
    this.#undo.focus();
    session.select([]);
  }

  #edit(action: "rename" | "merge" | "move", ...given: unknown[]): void {
    this.send({ type: "edit_segments", action, arguments: given });
  }

  #travel(action: "undo" | "redo"): void {
    const source = action === "undo" ? this.#undo : this.#redo;
    if (source.ariaDisabled !== "true") this.send({ type: "edit_segments", action });
  }
}
