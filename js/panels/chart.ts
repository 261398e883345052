import { changeDetector, h } from "../dom";
import { type ChildModel, type ChildView, resize } from "../host";
import type { Context } from "./panel";

/** A bqplot figure of somwidget/explorer/jupyter/charts.py, fed without the kernel. */
export class Chart {
  readonly el = h("div.sw-slot");
  /** There is no bqplot here, so the panel draws in `el` itself. */
  isMissing: boolean;
  #view: ChildView | null = null;
  #mounting = false;
  #resized = changeDetector();
  #context: Context;
  #name: string;

  constructor(context: Context, name: string) {
    this.#context = context;
    this.#name = name;
    this.isMissing = !context.host;
  }

  /** The figure's model, once it is on the page. Call this on every paint. */
  figure(width: number, height: number): ChildModel | null {
    const { host, signal, session } = this.#context;
    if (!this.#mounting && host) {
      this.#mounting = true;
      host.mount(this.#name, this.el, signal).then((view) => {
        this.#view = view;
        this.isMissing = !view;
        session.repaint();
      });
    }
    if (this.#view && width && this.#resized(width, height)) resize(this.#view);
    return this.#view?.model ?? null;
  }
}

export function marksOf(figure: ChildModel): ChildModel[] {
  return figure.get<ChildModel[]>("marks");
}

export function scaleOf(mark: ChildModel, axis: "x" | "y"): ChildModel {
  return mark.get<Record<string, ChildModel>>("scales")[axis];
}
