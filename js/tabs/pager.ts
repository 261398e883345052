import { button, h, setText } from "../dom";
import { whole } from "../format";
import type { Page } from "./answers";

/** Buttons for the page before and after, with the range shown between them. */
export class Pager {
  readonly el: HTMLElement;
  page = 0;
  #noun: string;
  #text = h("span");
  #buttons: HTMLButtonElement[];
  #last = 0;

  constructor(noun: string, turned: () => void) {
    this.#noun = noun;
    const turn = (by: number) => () => {
      this.page = Math.max(0, Math.min(this.#last, this.page + by));
      turned();
    };
    this.#buttons = [
      button(`previous-${noun}`, "‹", `Previous ${noun}`, turn(-1)),
      button(`next-${noun}`, "›", `Next ${noun}`, turn(1)),
    ];
    for (const one of this.#buttons) one.ariaLabel = one.title;
    this.el = h("span.sw-pager", { hidden: "" }, this.#buttons[0], this.#text, this.#buttons[1]);
  }

  show({ first, total, perPage }: Page): void {
    this.#last = Math.max(0, Math.ceil(total / perPage) - 1);
    this.page = Math.min(this.page, this.#last);
    this.el.hidden = total <= perPage;
    const range = `${whole(first + 1)}–${whole(Math.min(total, first + perPage))}`;
    setText(this.#text, `${this.#noun} ${range} of ${whole(total)}`);
    // A disabled button would lose the keyboard's focus.
    this.#buttons[0].ariaDisabled = String(this.page === 0);
    this.#buttons[1].ariaDisabled = String(this.page === this.#last);
  }

  /** Show the current page of a list that is held here, and return its positions. */
  slice(total: number, perPage: number): number[] {
    const first = perPage * Math.max(0, Math.min(this.page, Math.ceil(total / perPage) - 1));
    this.show({ first, total, perPage });
    return Array.from({ length: Math.min(perPage, total - first) }, (_, i) => first + i);
  }
}
