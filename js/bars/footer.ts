import { button, changeDetector, h, opener, setText } from "../dom";
import type { Context, Part } from "../panels/panel";
import { waiting } from "../state/layers";
import { aboutSegments, usesSegments } from "../state/segments";

/** What was done with the data; behind it, the notes and the code. */
export class Footer implements Part {
  readonly el: HTMLElement;
  #context: Context;
  #summary = h("span.sw-summary", { role: "status" });
  #notes = h("ul.sw-notes");
  #code = h("pre.sw-code");
  #statusChanged = changeDetector();

  constructor(context: Context) {
    this.#context = context;
    const details = h("div.sw-drawer", {}, this.#notes);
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
      opener("details", "Details", "Read what was done with the data", details),
    ];
    openers[0].addEventListener("click", () => context.session.repaint());
    const line = h(
      "div.sw-top",
      {},
      this.#summary,
      context.host && h("div.sw-openers", {}, ...openers),
    );
    this.el = h("div.sw-footer", {}, line, details, code);
  }

  paint(): void {
    const { store } = this.#context.session;
    const summary = store.status?.summary ?? "";
    setText(this.#summary, summary && store.pinned ? `Current run: ${summary}` : summary);
    if (!this.#code.parentElement?.hidden) setText(this.#code, this.#currentCode());
    if (!this.#statusChanged(store.status)) return;
    this.#notes.replaceChildren(...(store.status?.notes ?? []).map((note) => h("li", {}, note)));
  }

  /** A run brings the code of its map. That of the segments changes with each edit. */
  #currentCode(): string {
    const { session } = this.#context;
    const run = session.store.current?.run;
    if (!run || !usesSegments(session)) return run?.code ?? "";
    if (session.store.status?.state !== "done") return `${run.code}# Segments: when training ends`;
    const question = aboutSegments("code", run, session);
    const missing = session.questions.failure(question) || waiting(session);
    return session.questions.ask(question) ?? `${run.code}# Segments: ${missing}`;
  }
}
