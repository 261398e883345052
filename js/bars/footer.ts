import { button, changeDetector, h, opener, setPressed, setText } from "../dom";
import type { Context, Part } from "../panels/panel";
import type { Data } from "../protocol";

const MOST_CHIPS = 200;

/** What was done with the data; behind it, the columns to train on and the code. */
export class Footer implements Part {
  readonly el: HTMLElement;
  #context: Context;
  #summary = h("span.sw-summary", { role: "status" });
  #chips = h("div.sw-chips");
  #notes = h("ul.sw-notes");
  #code = h("pre.sw-code");
  #dataChanged = changeDetector();
  #statusChanged = changeDetector();

  constructor(context: Context) {
    this.#context = context;
    const details = h("div.sw-drawer", {}, this.#chips, this.#notes);
    const copy = button("copy", "Copy", "Copy the code", async () => {
      getSelection()?.selectAllChildren(this.#code);
      try {
        await navigator.clipboard.writeText(this.#code.textContent);
        setText(copy, "Copied");
      } catch {
        // A page served without TLS, or in a frame, may not write to the clipboard.
        setText(copy, "Press Ctrl+C");
      }
    });
    copy.addEventListener("blur", () => setText(copy, "Copy"));
    const code = h("div.sw-drawer.sw-listing", {}, this.#code, copy);
    const openers = [
      opener("code", "Code", "Show Python that reproduces this map", code),
      opener("details", "Details", "Choose the columns to train on, and read the notes", details),
    ];
    const line = h(
      "div.sw-top",
      {},
      this.#summary,
      context.host && h("div.sw-openers", {}, ...openers),
    );
    this.el = h("div.sw-footer", {}, line, details, code);
  }

  paint(): void {
    const { store, link } = this.#context.session;
    const run = store.current?.run;
    const dead = link.kernel() === "dead";
    const summary = store.status?.summary ?? "";
    setText(this.#summary, summary && store.pinned ? `Current run: ${summary}` : summary);
    if (store.data && this.#dataChanged(store.data)) this.#listColumns(store.data);
    if (!this.#statusChanged(store.status, run, dead)) return;
    this.#notes.replaceChildren(...(store.status?.notes ?? []).map((note) => h("li", {}, note)));
    setText(this.#code, run?.code ?? "");
    const trained = new Set(store.status?.trained);
    for (const chip of this.#chips.querySelectorAll("button")) {
      setPressed(chip, trained.has(chip.textContent));
      chip.disabled = dead;
    }
  }

  #listColumns({ columns }: Data): void {
    const { link } = this.#context.session;
    const usable = columns.filter(({ trainable }) => trainable);
    const chips = usable
      .slice(0, MOST_CHIPS)
      .map(({ name }) =>
        button("column", name, `Put ${name} into training, or take it out`, () =>
          link.send({ type: "toggle_column", name }),
        ),
      );
    const rest =
      usable.length > MOST_CHIPS
        ? `and ${usable.length - MOST_CHIPS} more: set explorer.columns`
        : "";
    this.#chips.replaceChildren(
      h("span.sw-muted", {}, "Train on:"),
      ...chips,
      h("span.sw-muted", {}, rest),
    );
    this.#chips.hidden = !chips.length;
  }
}
