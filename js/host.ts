/** Everything that reaches past anywidget's own interface into the host's widget manager. */

import type { Link } from "./link";
import type { Bytes, Packet, Traits } from "./protocol";

export interface AnyModel {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set(name: string, value: unknown): void;
  save_changes(): void;
  send(content: unknown): void;
  on(event: string, listener: (content: Pick<Packet, "messages">, buffers: Bytes[]) => void): void;
  widget_manager?: Manager;
}

interface Manager {
  get_model?(id: string): Promise<ChildModel>;
  create_view?(model: ChildModel): Promise<ChildView>;
  kernel?: { status: string; isDisposed?: boolean; connectionStatus?: string } | null;
  /** The open notebook, in JupyterLab and Notebook 7. */
  context?: { ready: Promise<void>; model?: { cells?: Iterable<{ outputs?: CellOutputs }> } };
}

interface CellOutputs {
  length: number;
  get(index: number): { data: Record<string, unknown> };
  set(index: number, output: object): void;
}

/** An ordinary widget's model. Values set here are never saved, so they stay in the browser. */
export interface ChildModel<Obj = unknown> {
  name: string;
  comm_live?: boolean;
  comm?: { on_msg(handler: (message: unknown) => unknown): void };
  initPromise?: Promise<unknown>;
  obj: Obj;
  get<Value = ChildModel>(name: string): Value;
  set(values: Record<string, unknown>): void;
  _handle_comm_msg(message: unknown): Promise<unknown>;
}

interface LayoutWidget {
  constructor: { attach(widget: unknown, slot: HTMLElement): void };
  processMessage(message: object): void;
}

export interface ChildView {
  el: HTMLElement;
  model: ChildModel;
  luminoWidget?: LayoutWidget;
  /** Its name in ipywidgets 7. */
  pWidget: LayoutWidget;
  listenTo(model: ChildModel, event: string, listener: () => void): void;
  remove(): void;
}

const NO_SCRIPT = "Its script did not load or start";
const GONE = ["dead", "restarting", "autorestarting", "terminating"];

export class Host {
  #model: AnyModel;
  #own?: ChildModel;
  #id = "";
  #refused = false;
  #wasConnected = false;

  constructor(model: AnyModel) {
    this.#model = model;
  }

  link(): Link {
    const model = this.#model;
    return {
      kernel: () => (this.#isLive() ? (this.#isCutOff() ? "lost" : "live") : "dead"),
      get: (name) => model.get(name),
      set: (name, value) => {
        model.set(name, value);
        this.#reach(() => model.save_changes());
      },
      onChange: (name, listener) => model.on(`change:${name}`, listener),
      onPacket: (listener) =>
        model.on("msg:custom", ({ messages }, buffers) =>
          listener({ messages, buffer: buffers?.[0] ?? new ArrayBuffer(0) }),
        ),
      send: (command) => this.#reach(() => model.send(command)),
      savePicture: (data) => {
        for (const [outputs, index] of this.#pictures())
          outputs.set(index, { output_type: "display_data", data, metadata: {} });
      },
    };
  }

  /**
   * Find the widget's own model, which knows whether the kernel lives. If the page took over two
   * seconds to load this module, anywidget refuses every later message: then go round it.
   */
  async adopt(id: string, onRecovered: () => void): Promise<void> {
    const find = async () => this.#model.widget_manager?.get_model?.(id);
    const own = await find().catch(() => undefined);
    this.#own = own;
    // marimo starts a widget when it is first shown, and has dropped its messages until then.
    if (!own?._handle_comm_msg) onRecovered();
    const nothing = { content: { data: { method: "none" } } };
    await own?._handle_comm_msg?.(nothing).catch(() => {
      const base: ChildModel = Object.getPrototypeOf(Object.getPrototypeOf(own));
      own.comm?.on_msg((message) => base._handle_comm_msg.call(own, message));
      onRecovered();
    });
  }

  /** Whether the notebook already holds this widget's static picture, as after a reload. */
  async hasPicture(id: string): Promise<boolean> {
    this.#id = id;
    await this.#model.widget_manager?.context?.ready;
    return this.#pictures().length > 0;
  }

  /** Show the named child in `slot` until `signal` aborts. Gives null if the host cannot. */
  mount(name: string, slot: HTMLElement, signal: AbortSignal, settings = {}) {
    return this.#mount(name, slot, signal, settings).catch((error) => {
      console.warn(`somwidget draws "${name}" itself, since the host could not:`, error);
      return null;
    });
  }

  async #mount(
    name: string,
    slot: HTMLElement,
    signal: AbortSignal,
    settings: Record<string, unknown>,
  ): Promise<ChildView | null> {
    const manager = this.#model.widget_manager;
    const id = this.#model.get("_children")[name];
    if (!id || !manager?.get_model || !manager.create_view) return null;
    const model = await manager.get_model(id);
    if (model.get<string>("_model_name") === "ErrorWidgetModel") throw new Error(NO_SCRIPT);
    model.set(settings);
    const view = await manager.create_view(model);
    const remove = view.remove.bind(view);
    view.remove = () => {
      // Lumino refuses to take down a widget that has left the page, as a deleted cell's has.
      if (!view.el.isConnected) document.body.append(view.el);
      remove();
      view.el.remove();
    };
    if (signal.aborted) view.remove();
    signal.addEventListener("abort", () => view.remove());
    // A failure does not reject: it gives a view that would draw an error.
    if ("generateErrorMessage" in view) throw new Error(NO_SCRIPT);
    await attached(slot, signal);
    layoutOf(view).constructor.attach(layoutOf(view), slot);
    return view;
  }

  #pictures(): [CellOutputs, number][] {
    const mark = `<div class="somwidget-picture-${this.#id}">`;
    const found: [CellOutputs, number][] = [];
    for (const { outputs } of this.#model.widget_manager?.context?.model?.cells ?? []) {
      for (let i = 0; outputs && i < outputs.length; i++)
        if (String(outputs.get(i).data["text/html"]).startsWith(mark)) found.push([outputs, i]);
    }
    return found;
  }

  /** Only a host that has once reported a connection can be trusted to report its loss. */
  #isCutOff(): boolean {
    const isConnected = this.#model.widget_manager?.kernel?.connectionStatus === "connected";
    this.#wasConnected ||= isConnected;
    return this.#wasConnected && !isConnected;
  }

  #isLive(): boolean {
    const kernel = this.#model.widget_manager?.kernel;
    if (this.#refused || this.#own?.comm_live === false || kernel === null) return false;
    return !kernel?.isDisposed && !GONE.includes(kernel?.status ?? "");
  }

  /** VS Code says nothing when its kernel dies; sending to it throws. */
  #reach(send: () => void): void {
    try {
      if (this.#isLive()) send();
    } catch {
      this.#refused = true;
    }
  }
}

/** Tell a child that its slot has changed size. */
export function resize(view: ChildView): void {
  layoutOf(view).processMessage({ type: "resize", width: -1, height: -1 });
}

function layoutOf(view: ChildView): LayoutWidget {
  return view.luminoWidget ?? view.pWidget;
}

/** Wait until `slot` is laid out on the page, which Lumino and bqplot both need. */
function attached(slot: HTMLElement, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return;
    const observer = new ResizeObserver(() => {
      if (!slot.isConnected || slot.clientWidth === 0) return;
      observer.disconnect();
      resolve();
    });
    observer.observe(slot);
    signal.addEventListener("abort", () => observer.disconnect());
  });
}
