import { button, h, icon, setPressed, setText } from "../dom";
import { asPicture } from "../draw/painter";
import { pictureScale, savePicture, sheetOf } from "../draw/picture";
import type { Host } from "../host";
import type { RenderStates } from "../state/render-state";
import type { Session } from "../state/session";
import type { Theme } from "../theme";

/** What the parts of one view share. */
export interface Context {
  session: Session;
  states: RenderStates;
  /** Null on an exported page. */
  host: Host | null;
  theme: Theme;
  /** Aborts when the view is removed. */
  signal: AbortSignal;
}

export interface Part {
  el: HTMLElement;
  /** Bring the part up to date. Called often, so it skips what has not changed. */
  paint(): void;
}

/** A titled box that can be saved as a picture. */
export abstract class Panel implements Part {
  readonly el: HTMLElement;
  protected readonly context: Context;
  protected readonly title = h("div.sw-title");
  protected readonly tools = h("div.sw-tools");
  protected readonly body = h("div.sw-body");
  protected readonly foot = h("div.sw-foot");
  protected width = 0;
  protected height = 0;
  #reason = h("p.sw-reason", { hidden: "" });

  constructor(context: Context, name: string, title: string) {
    this.context = context;
    this.title.append(title);
    this.body.append(this.#reason);
    const head = h("div.sw-head", {}, this.title, this.tools);
    this.el = h(
      "section.sw-panel",
      { "data-panel": name, "aria-label": title },
      head,
      this.body,
      this.foot,
    );
    const save = () => this.#save(`som-${name}`);
    this.tools.append(button("save", icon("save"), "Save this panel as PNG", save));

    const observer = new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      context.session.repaint();
    });
    observer.observe(this.body);
    context.signal.addEventListener("abort", () => observer.disconnect());
  }

  abstract paint(): void;

  /** What a picture of this panel needs beneath it, since on screen another panel says it. */
  protected keys(): HTMLElement[] {
    return [];
  }

  #save(name: string): void {
    const scale = pictureScale(this.el);
    const sheet = asPicture(scale, () => {
      this.paint();
      return sheetOf(this.el, this.keys());
    });
    this.paint();
    savePicture(sheet, this.el.closest(".somwidget") ?? this.el, scale, name);
  }

  /** Say in one line why the panel is empty; "" takes the line away. */
  protected explain(reason: string): void {
    this.#reason.hidden = !reason;
    setText(this.#reason, reason);
  }

  /** Add a button that switches something on and off. */
  protected addSwitch(
    action: string,
    content: string | Node,
    help: string,
    set: (on: boolean) => void,
  ) {
    const element = button(action, content, help, () => {
      const on = element.getAttribute("aria-pressed") !== "true";
      setPressed(element, on);
      set(on);
    });
    setPressed(element, false);
    this.tools.prepend(element);
    return element;
  }
}
