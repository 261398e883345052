import { h, opener, setText } from "../dom";
import type { Host } from "../host";
import type { Context, Part } from "../panels/panel";
import type { Setup } from "../protocol";
import type { Session } from "../state/session";
import { PlainSlider } from "./plain-slider";

const INVITATION = "Move a slider to retrain. Point at one to read what it does.";

/** Why nothing happens when a slider moves, or "". */
function kernelNotice({ link, kernelWatch }: Session): string {
  if (link.kernel() === "dead")
    return "The kernel is gone. Replay still works; run the cell again to train.";
  if (link.kernel() === "lost")
    return "The connection to the kernel is lost. Replay still works; training needs it back.";
  return kernelWatch.waiting
    ? "Waiting for the kernel, which is busy. The panels do not show your last change yet."
    : "";
}

/** The sliders, and a line that explains the one in use. */
export class Controls implements Part {
  readonly el: HTMLElement;
  #context: Context;
  #host: Host;
  #main = h("div.sw-sliders");
  #more = h("div.sw-sliders.sw-more");
  #hint = h("p.sw-hint", { role: "status" });
  #help = "";
  #plainSliders: PlainSlider[] = [];
  #placed = new Set<string>();

  constructor(context: Context, host: Host, galleryButton: HTMLElement) {
    this.#context = context;
    this.#host = host;
    const more = opener("more", "More", "Show the other settings", this.#more);
    more.addEventListener("click", () => context.session.repaint());
    const top = h("div.sw-top", {}, this.#main, h("div.sw-openers", {}, galleryButton, more));
    this.el = h("div.sw-controls", {}, top, this.#more, this.#hint);
  }

  paint(): void {
    const { store, link } = this.#context.session;
    for (const control of store.setup?.controls ?? []) {
      const wanted = control.main || !this.#more.hidden;
      if (wanted && !this.#placed.has(control.name)) this.#place(control);
    }
    for (const slider of this.#plainSliders) slider.paint();
    this.#main.inert = this.#more.inert = link.kernel() !== "live";
    const warning =
      kernelNotice(this.#context.session) || store.notice || store.current?.run.caveat;
    setText(
      this.#hint,
      warning || this.#help || store.data?.description || (this.#main.inert ? "" : INVITATION),
    );
    this.#hint.title = this.#hint.textContent;
    this.#hint.classList.toggle("sw-alert", Boolean(warning));
  }

  #place({ name, label, help, main }: Setup["controls"][number]): void {
    const { session, signal } = this.#context;
    const slot = h("div.sw-slider");
    const control = h(
      "div.sw-control",
      { "data-control": name, title: help },
      h("span.sw-label", {}, label),
      slot,
    );
    const say = (text: string) => () => {
      this.#help = text;
      session.repaint();
    };
    for (const event of ["pointerenter", "focusin"]) control.addEventListener(event, say(help));
    for (const event of ["pointerleave", "focusout"]) control.addEventListener(event, say(""));
    this.#placed.add(name);
    (main ? this.#main : this.#more).append(control);
    const description = `${label}. ${help}`;
    this.#host.mount(name, slot, signal).then((view) => {
      if (!view) {
        const slider = new PlainSlider(session, name, description);
        this.#plainSliders.push(slider);
        slot.replaceChildren(slider.el);
        slider.paint();
        return;
      }
      slot.querySelector("[role=slider]")?.setAttribute("aria-label", description);
      // A readout can be typed over, but what is typed there sets nothing.
      slot.querySelector(".widget-readout")?.setAttribute("contenteditable", "false");
      view.listenTo(view.model, "change:index", () => session.expectRun());
    });
  }
}
