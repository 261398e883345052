/** The state that all views of one explorer share, and the actions that change it. */

import type { Link } from "../link";
import { type Frame, type Packet, unpack } from "../protocol";
import { TAB_ONLY } from "../tabs/answers";
import { Downloads } from "./downloads";
import { FrameScheduler } from "./frame-scheduler";
import { KernelWatch } from "./kernel-watch";
import { Questions } from "./questions";
import { aboutSegments } from "./segments";
import { Store } from "./store";
import { Timeline } from "./timeline";

const REPORT_PAUSE_MS = 120;
const HOLD_MS = 200;
const RESEND_MS = 400;
const STEP_SECONDS = 0.6;
const SHOWN_TRAITS = [
  "layer",
  "selected_nodes",
  "n_clusters",
  "elevation",
  "trust",
  "time",
  "compare",
] as const;

export interface Hover {
  node: number;
  pinned: boolean;
}

export class Session {
  readonly link: Link;
  readonly store = new Store();
  readonly timeline = new Timeline(this.store);
  readonly questions: Questions;
  readonly downloads: Downloads;
  readonly kernelWatch: KernelWatch;
  hover: Hover | null = null;
  /** The row that was looked up in the Rows tab, and its node in that frame. */
  found: { frame: Frame; node: number; name: string } | null = null;
  /** Which component planes are shown, when not all of them fit. */
  planePage = 0;
  /** The nodes inside a lasso that is still being drawn. */
  lassoed: number[] | null = null;
  /** How far the nodes have moved in the online step shown, from 0 to 1. */
  stepProgress = 1;
  /** Counts every change but the pointer's, so that views know what they may reuse. */
  revision = 0;

  #views = new Set<() => void>();
  #scheduler = new FrameScheduler((now) => this.#tick(now));
  #opening = true;
  #lastTick: number | null = null;
  #pauseTimer?: ReturnType<typeof setTimeout>;
  #resendTimer?: ReturnType<typeof setTimeout>;

  constructor(link: Link) {
    this.kernelWatch = new KernelWatch(
      () => link.send({ type: "ping" }),
      () => this.repaint(),
    );
    const send: Link["send"] = (command) => {
      if (link.kernel() === "live") this.kernelWatch.expect();
      link.send(command);
    };
    this.link = { ...link, send };
    this.questions = new Questions(this.link);
    this.downloads = new Downloads(this.link);
    this.#receive(link.get("_replay"));
    // Whatever was under way when the page loaded may have lost messages.
    if (this.store.training) this.#askToResend();
    else this.timeline.pauseAt(link.get("_paused_epoch") ?? this.timeline.reached);

    link.onPacket((packet) => this.#receive(packet));
    link.onChange("_paused_epoch", () => {
      const paused = link.get("_paused_epoch");
      if (paused !== null) this.timeline.pauseAt(paused);
      else this.timeline.playing = true;
      this.changed();
    });
    // The replay is renewed after every fit, which also mends a lost last message.
    link.onChange("_replay", () => this.store.training && this.#askToResend());
    // This comes just ahead of a new run, whose first frame must not queue behind a repaint.
    link.onChange("_slider_states", () => this.#scheduler.soon());
    // After an edit the map stays as it is until the answer comes, so only the question is due.
    link.onChange("_segments_revision", () => {
      const run = this.store.status?.state === "done" && this.store.current?.run;
      const isDue = run && link.get("layer") === "clusters";
      if (isDue && !this.questions.ask(aboutSegments("clusters", run, this))) this.repaint();
      else this.changed();
    });
    for (const name of SHOWN_TRAITS) link.onChange(name, () => this.changed());
  }

  /** Call `paint` in every animation frame that has something new, until `signal` aborts. */
  watch(paint: () => void, signal: AbortSignal): void {
    this.#views.add(paint);
    signal.addEventListener("abort", () => this.#views.delete(paint));
    this.changed();
  }

  changed(): void {
    this.store.disconnected = this.link.kernel() === "dead";
    this.revision++;
    this.repaint();
  }

  repaint(): void {
    if (this.#views.size) this.#scheduler.now();
  }

  /** A setting has changed: hold playback briefly, to let the new run through sooner. */
  expectRun(): void {
    this.kernelWatch.expect();
    if (this.timeline.playing) this.#scheduler.hold(HOLD_MS);
  }

  /** Stop at `epoch`. Python hears of it once the timeline has rested briefly. */
  seek(epoch: number): void {
    this.#leaveSteps();
    this.timeline.pauseAt(epoch);
    this.timeline.pauseAt(this.timeline.epoch);
    clearTimeout(this.#pauseTimer);
    this.#pauseTimer = setTimeout(() => this.#reportPause(), REPORT_PAUSE_MS);
    this.changed();
  }

  togglePlay(): void {
    if (this.timeline.playing) this.seek(this.timeline.epoch);
    else this.#play();
  }

  /** Show the next row of online training. */
  step(): void {
    this.link.send({ type: "step", epoch: Math.floor(this.timeline.epoch) });
  }

  point(hover: Hover | null): void {
    if (hover?.node === this.hover?.node && hover?.pinned === this.hover?.pinned) return;
    this.hover = hover;
    this.repaint();
  }

  /** Select `nodes`. With `extend`, add them, or take them out if they are all in already. */
  select(nodes: number[], extend = false): void {
    const chosen = new Set(extend ? this.link.get("selected_nodes") : []);
    const remove = nodes.every((node) => chosen.has(node));
    for (const node of nodes) chosen[remove ? "delete" : "add"](node);
    if (this.#pauseTimer !== undefined) this.#reportPause();
    this.link.set(
      "selected_nodes",
      [...chosen].sort((a, b) => a - b),
    );
  }

  /** Select the nodes of a cluster. Clusters are the final map's, so the timeline goes there. */
  selectCluster(nodes: number[], extend: boolean): void {
    const last = this.store.current?.frames.at(-1)?.epoch ?? 0;
    if (this.timeline.epoch < last) this.seek(last);
    this.select(nodes, extend);
  }

  close(): void {
    this.#views.clear();
    // A page never unloads a module, so whatever it still points to would stay for good.
    this.store.current = this.store.pinned = this.found = null;
    this.questions.close();
    this.kernelWatch.close();
    clearTimeout(this.#pauseTimer);
    clearTimeout(this.#resendTimer);
  }

  #receive(packet: Packet): void {
    const { store, timeline } = this;
    const [runBefore, stepBefore] = [store.current?.run.id, store.step];
    const messages = unpack(packet);
    for (const message of messages) {
      if (message.type === "answer") this.questions.receive(message);
      else if (message.type === "download") this.downloads.receive(message);
      else if (message.type === "pong") this.kernelWatch.answered();
      else if (message.type === "picture") this.link.savePicture(message.bundle);
      else if (message.type === "play") this.#play();
      else store.apply(message);
    }
    if (messages.every(({ type }) => type === "pong" || type === "picture")) return;
    if (store.current && store.current.run.id !== runBefore) this.#startRun();
    if (store.step && store.step !== stepBefore) {
      timeline.pauseAt(store.step.epoch - 1);
      this.stepProgress = 0;
    }
    if (!store.intact) this.#askToResend();
    else {
      clearTimeout(this.#resendTimer);
      this.#resendTimer = undefined;
    }
    if (!messages.every((one) => one.type === "answer" && TAB_ONLY.has(one.question.kind)))
      this.revision++;
    const moreFrames = packet.messages.length === 1 && store.training;
    if (moreFrames && this.#views.size) this.#scheduler.soon();
    else this.repaint();
  }

  #play(): void {
    this.#leaveSteps();
    this.timeline.play();
    this.#reportPause();
    this.changed();
  }

  #startRun(): void {
    const paused = this.link.get("_paused_epoch");
    const reducedMotion = globalThis.matchMedia?.("(prefers-reduced-motion: reduce)").matches;
    this.hover = this.found = this.#lastTick = null;
    this.timeline.pauseAt(paused ?? (reducedMotion ? Infinity : this.timeline.start));
    this.timeline.playing = paused === null && !reducedMotion;
    this.timeline.fastForward = this.#opening;
    this.#opening = false;
  }

  #tick(now: number): void {
    const seconds = (now - (this.#lastTick ?? now)) / 1000;
    const { timeline, store } = this;
    const before = [timeline.position, timeline.playing, this.stepProgress].join();
    if (timeline.playing && store.current) timeline.advance(seconds);
    this.stepProgress = Math.min(1, this.stepProgress + seconds / STEP_SECONDS);
    if (before !== [timeline.position, timeline.playing, this.stepProgress].join()) this.revision++;

    // Having caught up with training, the clock sleeps until the next frame arrives.
    const moving =
      (timeline.playing && timeline.position < timeline.reached) || this.stepProgress < 1;
    this.#lastTick = moving ? now : null;
    if (moving && this.#views.size) this.#scheduler.soon();
    for (const paint of this.#views) paint();
  }

  #reportPause(): void {
    clearTimeout(this.#pauseTimer);
    this.#pauseTimer = undefined;
    this.link.set("_paused_epoch", this.timeline.playing ? null : this.timeline.epoch);
  }

  #leaveSteps(): void {
    if (this.store.step) this.link.send({ type: "leave_steps" });
    this.store.step = null;
  }

  #askToResend(): void {
    this.#resendTimer ??= setTimeout(() => {
      this.#resendTimer = undefined;
      this.link.send({ type: "resend" });
    }, RESEND_MS);
  }
}
