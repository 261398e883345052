import { h, setText } from "../dom";
import type { Part } from "../panels/panel";
import type { Session } from "../state/session";

/** A range input that stands in for an ipywidgets slider. */
export class PlainSlider implements Part {
  readonly el: HTMLElement;
  #input = h("input", { type: "range", min: 0 });
  #readout = h("span.sw-readout");
  #session: Session;
  #name: string;
  #labels: string[] = [];
  /** Until Python has answered this move, what it sends would pull the handle back. */
  #unanswered: number | null = null;

  constructor(session: Session, name: string, description: string) {
    this.#session = session;
    this.#name = name;
    this.#input.setAttribute("aria-label", description);
    this.#input.addEventListener("input", () => this.#move());
    this.el = h("div.sw-stand-in", {}, this.#input, this.#readout);
  }

  paint(): void {
    const { link } = this.#session;
    const state = link.get("_slider_states")[this.#name];
    if (state?.move === this.#unanswered || link.kernel() !== "live") this.#unanswered = null;
    if (!state || this.#unanswered !== null) return;
    this.#labels = state.labels;
    this.#input.max = String(state.labels.length - 1);
    this.#input.valueAsNumber = state.index;
    this.#input.disabled = state.disabled;
    this.#showLabel();
  }

  #move(): void {
    const [move, label] = [Math.random(), this.#showLabel()];
    this.#unanswered = move;
    this.#session.link.send({ type: "move_slider", name: this.#name, label, move });
    this.#session.expectRun();
  }

  #showLabel(): string {
    const label = this.#labels[this.#input.valueAsNumber];
    setText(this.#readout, label);
    this.#input.setAttribute("aria-valuetext", label);
    return label;
  }
}
