import { button, h, setText } from "../dom";
import type { Context, Part } from "../panels/panel";
import type { Question } from "../protocol";
import { waiting } from "../state/layers";
import type { FileRequest, TabCommand } from "./answers";

/** What a tab shows: a bar of tools, a line for what must be said, and its content. */
export abstract class Tab implements Part {
  readonly el: HTMLElement;
  protected readonly context: Context;
  protected readonly bar = h("div.sw-bar");
  protected width = 0;
  #line = h("p.sw-line", { role: "status" });

  constructor(context: Context, name: string) {
    this.context = context;
    this.el = h("section.sw-tab", { "data-panel": name, role: "tabpanel" }, this.bar, this.#line);
    const observer = new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      context.session.repaint();
    });
    observer.observe(this.el);
    context.signal.addEventListener("abort", () => observer.disconnect());
  }

  abstract paint(): void;

  protected get isLive(): boolean {
    return this.context.session.link.kernel() === "live";
  }

  /** Say why a command failed, if one did, and else `text`. */
  protected say(text: string): void {
    const { notice } = this.context.session.store;
    setText(this.#line, notice || text);
    this.#line.classList.toggle("sw-alert", Boolean(notice));
  }

  /** Why a question about the current run has no answer. */
  protected whyNot(question: Question | null): string {
    const { session } = this.context;
    const { status } = session.store;
    if (!question) return status?.state === "error" ? status.text : "Shown when training ends.";
    return session.questions.failure(question) || waiting(session);
  }

  protected send(command: TabCommand): void {
    const { session } = this.context;
    session.store.notice = "";
    session.link.send(command);
    session.repaint();
  }

  /** A button that has Python make a file, and saves it. */
  protected downloader(action: string, text: string, help: string, request: () => FileRequest) {
    const { session } = this.context;
    const element = button(action, text, help, async () => {
      if (element.ariaBusy) return;
      Object.assign(element, { ariaBusy: "true", textContent: "Writing…" });
      const { name, bytes, error } = await session.downloads.request(request());
      Object.assign(element, { ariaBusy: null, textContent: text });
      session.store.notice = error;
      session.changed();
      if (bytes) save(name, bytes);
    });
    return element;
  }
}

function save(name: string, bytes: BlobPart): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  const link = h("a", { download: name, href, hidden: "" });
  // Some hosts serve a download only if they see the click.
  document.body.append(link);
  link.click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Replace what `parent` holds, and give the focus, typing and caret to the twin of their holder. */
export function refill(parent: HTMLElement, ...children: Node[]): void {
  const before = parent.querySelector<HTMLElement>(":focus");
  // An input that is removed reports its unfinished text as a change.
  if (before) before.onchange = null;
  const input = before instanceof HTMLInputElement ? before : null;
  const typed = input?.dataset.typing ? input.value : null;
  const [start, end] = [input?.selectionStart ?? null, input?.selectionEnd ?? null];
  parent.replaceChildren(...children);
  const twin = [...parent.querySelectorAll<HTMLElement>("[data-key]")].find(
    (one) => one.dataset.key === before?.dataset.key,
  );
  twin?.focus({ preventScroll: true });
  if (!(twin instanceof HTMLInputElement)) return;
  if (typed !== null) {
    twin.value = typed;
    twin.dataset.typing = "true";
  }
  // Inputs for numbers have no selection, and refuse one.
  if (start !== null) twin.setSelectionRange(start, end);
}

/** An input that reports a new value on Enter or on leaving. Escape takes the typing back. */
export function field(
  attributes: Record<string, string | number>,
  commit: (value: string) => void,
): HTMLInputElement {
  const input = h("input.sw-field", { autocomplete: "off", spellcheck: "false", ...attributes });
  const finish = () => {
    if (!input.dataset.typing || !input.onchange) return;
    delete input.dataset.typing;
    commit(input.value);
  };
  input.oninput = () => Object.assign(input.dataset, { typing: "true" });
  input.onchange = input.onblur = finish;
  input.onkeydown = (event) => {
    if (event.key === "Enter") finish();
    if (event.key !== "Escape" || !input.dataset.typing) return;
    event.stopPropagation();
    delete input.dataset.typing;
    input.value = input.defaultValue;
  };
  return input;
}
