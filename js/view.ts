/** One view of an explorer: lays out the parts and paints them when the session changes. */

import { Controls } from "./bars/controls";
import { Footer } from "./bars/footer";
import { Gallery } from "./bars/gallery";
import { Transport } from "./bars/transport";
import { h, setText } from "./dom";
import { Orbit } from "./draw/orbit";
import { dismiss } from "./escape";
import type { Host } from "./host";
import { ConvergencePanel } from "./panels/convergence";
import { GridPanel } from "./panels/grid";
import { MapPanel } from "./panels/map";
import type { Context, Part } from "./panels/panel";
import { ScenePanel } from "./panels/scene";
import { SelectionPanel } from "./panels/selection";
import { StepPanel } from "./panels/step";
import { StripPanel } from "./panels/strip";
import { RenderStates } from "./state/render-state";
import type { Session } from "./state/session";
import { Tabs } from "./tabs/tabs";
import { applyTheme, themeBehind } from "./theme";

/** Hosts announce neither a new theme nor a dead kernel in any common way. */
const POLL_MS = 400;

/** Show `session` in `el`. Returns the function that takes the view down. */
export function showView(el: HTMLElement, session: Session, host: Host | null): () => void {
  const removal = new AbortController();
  const context = {
    session,
    host,
    states: new RenderStates(),
    theme: themeBehind(el),
    signal: removal.signal,
  };
  const view = new View(context);
  el.append(view.el);
  session.watch(() => view.paint(), removal.signal);

  // Jupyter takes keys for its own commands unless the focused element itself says otherwise.
  const claimKey = ({ target, key, ctrlKey, metaKey, shiftKey }: KeyboardEvent) => {
    if (!(target instanceof Element && view.el.contains(target))) return;
    const forHost = ctrlKey || metaKey || (shiftKey && key === "Enter");
    target.toggleAttribute("data-lm-suppress-shortcuts", !forHost);
  };
  addEventListener("keydown", claimKey, { capture: true, signal: removal.signal });

  view.el.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.defaultPrevented) dismiss(view.el, session, event);
  });

  const poll = () => {
    const theme = el.isConnected ? themeBehind(el) : context.theme;
    if (theme.name === view.el.dataset.theme && session.link.kernel() === view.el.dataset.kernel)
      return;
    context.theme = theme;
    applyTheme(view.el, theme);
    // Whatever was sent while the connection was down may be lost.
    if (view.el.dataset.kernel === "lost") session.link.send({ type: "resend" });
    view.el.dataset.kernel = session.link.kernel();
    session.changed();
  };
  poll();
  let timer: ReturnType<typeof setInterval> | undefined;
  const observer = new IntersectionObserver((entries) => {
    view.visible = entries[entries.length - 1].isIntersecting;
    clearInterval(timer);
    if (view.visible) timer = setInterval(poll, POLL_MS);
    poll();
    session.repaint();
  });
  observer.observe(view.el);
  return () => {
    clearInterval(timer);
    observer.disconnect();
    removal.abort();
    view.el.remove();
  };
}

class View {
  readonly el = h("div.somwidget", {
    "data-state": "training",
  });
  visible = true;
  #context: Context;
  #parts: Part[];
  #pinnedPanels: Part[];
  #scene: Part | null;
  #selection: SelectionPanel;
  #message = h("p.sw-message", { role: "alert" });

  constructor(context: Context) {
    const { host, session } = context;
    this.#context = context;
    const orbit = new Orbit();
    const gallery = new Gallery(context);
    const top = host ? [gallery, new Controls(context, host, gallery.opener)] : [];
    this.#pinnedPanels = [new GridPanel(context, orbit, true), new MapPanel(context, true)];
    this.#scene = host && new ScenePanel(context, host);
    this.#selection = new SelectionPanel(context);
    const tabs = new Tabs(context);
    const panels = [
      ...this.#pinnedPanels,
      new GridPanel(context, orbit),
      ...(this.#scene ? [this.#scene] : []),
      new MapPanel(context),
      new StripPanel(context),
      new Transport(context),
      tabs,
      new ConvergencePanel(context),
      this.#selection,
      new StepPanel(context),
    ];
    const footer = new Footer(context);
    this.#parts = [...top, ...panels, footer];
    const boxes = [...panels, ...Object.values(tabs.panes)].map((part) => part.el);
    this.el.classList.toggle("sw-exported", !host);
    this.el.append(
      // The static picture is for readers who cannot see this view.
      h("style", {}, `.somwidget-picture-${session.store.setup?.id} { display: none; }`),
      ...top.map((part) => part.el),
      h("div.sw-panels", {}, this.#message, ...boxes),
      footer.el,
    );
  }

  paint(): void {
    const { session, states } = this.#context;
    const { store, timeline } = session;
    const { dataset } = this.el;
    dataset.state = store.status?.state ?? "training";
    if (!this.visible && timeline.playing) return;

    states.update(session);
    this.el.classList.toggle("sw-comparing", store.pinned !== null);
    for (const { el } of this.#pinnedPanels) el.hidden = !store.pinned;
    this.#selection.el.hidden = store.step !== null;
    const waiting = session.link.kernel() === "dead" ? "" : (store.status?.text ?? "Starting…");
    setText(this.#message, dataset.state === "error" || !states.current ? waiting : "");
    for (const part of this.#parts) {
      // WebGL contexts are few: a view that cannot be seen does not claim one.
      if (this.visible || part !== this.#scene) part.paint();
    }

    const snapshot = states.current?.snapshot;
    if (snapshot) Object.assign(dataset, { run: snapshot.run.id, epoch: snapshot.frame.epoch });
    else delete dataset.epoch;
    dataset.playing = String(timeline.playing);
  }
}
