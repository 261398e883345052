// js/host.ts
var NO_SCRIPT = "Its script did not load or start";
var GONE = ["dead", "restarting", "autorestarting", "terminating"];
var Host = class {
  #model;
  #own;
  #id = "";
  #refused = false;
  #wasConnected = false;
  constructor(model) {
    this.#model = model;
  }
  link() {
    const model = this.#model;
    return {
      kernel: () => this.#isLive() ? this.#isCutOff() ? "lost" : "live" : "dead",
      get: (name) => model.get(name),
      set: (name, value) => {
        model.set(name, value);
        this.#reach(() => model.save_changes());
      },
      onChange: (name, listener) => model.on(`change:${name}`, listener),
      onPacket: (listener) => model.on(
        "msg:custom",
        ({ messages }, buffers) => listener({ messages, buffer: buffers?.[0] ?? new ArrayBuffer(0) })
      ),
      send: (command) => this.#reach(() => model.send(command)),
      savePicture: (data) => {
        for (const [outputs, index] of this.#pictures())
          outputs.set(index, { output_type: "display_data", data, metadata: {} });
      }
    };
  }
  /**
   * Find the widget's own model, which knows whether the kernel lives. If the page took over two
   * seconds to load this module, anywidget refuses every later message: then go round it.
   */
  async adopt(id, onRecovered) {
    const find = async () => this.#model.widget_manager?.get_model?.(id);
    const own = await find().catch(() => void 0);
    this.#own = own;
    if (!own?._handle_comm_msg) onRecovered();
    const nothing = { content: { data: { method: "none" } } };
    await own?._handle_comm_msg?.(nothing).catch(() => {
      const base = Object.getPrototypeOf(Object.getPrototypeOf(own));
      own.comm?.on_msg((message) => base._handle_comm_msg.call(own, message));
      onRecovered();
    });
  }
  /** Whether the notebook already holds this widget's static picture, as after a reload. */
  async hasPicture(id) {
    this.#id = id;
    await this.#model.widget_manager?.context?.ready;
    return this.#pictures().length > 0;
  }
  /** Show the named child in `slot` until `signal` aborts. Gives null if the host cannot. */
  mount(name, slot, signal, settings = {}) {
    return this.#mount(name, slot, signal, settings).catch((error) => {
      console.warn(`somwidget draws "${name}" itself, since the host could not:`, error);
      return null;
    });
  }
  async #mount(name, slot, signal, settings) {
    const manager = this.#model.widget_manager;
    const id = this.#model.get("_children")[name];
    if (!id || !manager?.get_model || !manager.create_view) return null;
    const model = await manager.get_model(id);
    if (model.get("_model_name") === "ErrorWidgetModel") throw new Error(NO_SCRIPT);
    model.set(settings);
    const view = await manager.create_view(model);
    const remove = view.remove.bind(view);
    view.remove = () => {
      if (!view.el.isConnected) document.body.append(view.el);
      remove();
      view.el.remove();
    };
    if (signal.aborted) view.remove();
    signal.addEventListener("abort", () => view.remove());
    if ("generateErrorMessage" in view) throw new Error(NO_SCRIPT);
    await attached(slot, signal);
    layoutOf(view).constructor.attach(layoutOf(view), slot);
    return view;
  }
  #pictures() {
    const mark = `<div class="somwidget-picture-${this.#id}">`;
    const found = [];
    for (const { outputs } of this.#model.widget_manager?.context?.model?.cells ?? []) {
      for (let i = 0; outputs && i < outputs.length; i++)
        if (String(outputs.get(i).data["text/html"]).startsWith(mark)) found.push([outputs, i]);
    }
    return found;
  }
  /** Only a host that has once reported a connection can be trusted to report its loss. */
  #isCutOff() {
    const isConnected = this.#model.widget_manager?.kernel?.connectionStatus === "connected";
    this.#wasConnected ||= isConnected;
    return this.#wasConnected && !isConnected;
  }
  #isLive() {
    const kernel = this.#model.widget_manager?.kernel;
    if (this.#refused || this.#own?.comm_live === false || kernel === null) return false;
    return !kernel?.isDisposed && !GONE.includes(kernel?.status ?? "");
  }
  /** VS Code says nothing when its kernel dies; sending to it throws. */
  #reach(send) {
    try {
      if (this.#isLive()) send();
    } catch {
      this.#refused = true;
    }
  }
};
function resize(view) {
  layoutOf(view).processMessage({ type: "resize", width: -1, height: -1 });
}
function layoutOf(view) {
  return view.luminoWidget ?? view.pWidget;
}
function attached(slot, signal) {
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

// js/link.ts
function detachedLink(traits) {
  const changes = new EventTarget();
  return {
    kernel: () => "none",
    get: (name) => traits[name],
    set(name, value) {
      traits[name] = value;
      changes.dispatchEvent(new Event(name));
    },
    onChange: (name, listener) => changes.addEventListener(name, listener),
    onPacket() {
    },
    send() {
    },
    savePicture() {
    }
  };
}

// js/protocol.ts
var ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array
};
function unpack({ messages, buffer }) {
  const bytes = ArrayBuffer.isView(buffer) ? new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength) : new Uint8Array(buffer);
  const revive = (value) => {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map(revive);
    if ("$array" in value) {
      const { $array, at: at2, bytes: length } = value;
      return new ARRAYS[$array](bytes.slice(at2, at2 + length).buffer);
    }
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, revive(part)]));
  };
  return revive(messages);
}

// js/tabs/answers.ts
var TAB_ONLY = /* @__PURE__ */ new Set([
  "code",
  "columns",
  "profile",
  "relevance",
  "rows",
  "score",
  "stability"
]);

// js/state/downloads.ts
var Downloads = class {
  #link;
  #waiting = /* @__PURE__ */ new Map();
  constructor(link) {
    this.#link = link;
  }
  request(request) {
    const token = Math.random().toString(36);
    return new Promise((resolve) => {
      this.#waiting.set(token, resolve);
      this.#link.send({ type: "download", token, ...request });
    });
  }
  receive(file) {
    this.#waiting.get(file.token)?.(file);
    this.#waiting.delete(file.token);
  }
};

// js/state/frame-scheduler.ts
var SMOOTH_MS = 16;
var LONGEST_PAUSE_MS = 150;
var FrameScheduler = class {
  #paint;
  #frame = 0;
  #pause;
  #painting = false;
  #wanted = false;
  #readyAt = 0;
  constructor(paint) {
    this.#paint = paint;
  }
  /** Paint in the next animation frame: someone is waiting for it. */
  now() {
    clearTimeout(this.#pause);
    this.#pause = void 0;
    this.#frame ||= requestAnimationFrame((time) => this.#run(time));
  }
  /** Paint once the page has had time for other things. */
  soon() {
    this.#wanted = this.#painting;
    if (this.#painting || this.#frame || this.#pause !== void 0) return;
    const wait = this.#readyAt - performance.now();
    if (wait > 0) this.#pause = setTimeout(() => this.now(), wait);
    else this.now();
  }
  /** Put off the next frame, unless someone asks for one `now`. */
  hold(milliseconds) {
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#pause);
    this.#frame = 0;
    this.#pause = setTimeout(() => this.now(), milliseconds);
  }
  #run(time) {
    const began = performance.now();
    this.#frame = 0;
    this.#painting = true;
    setTimeout(() => {
      const cost = performance.now() - began;
      this.#readyAt = performance.now() + (cost > SMOOTH_MS ? Math.min(cost, LONGEST_PAUSE_MS) : 0);
      this.#painting = false;
      if (this.#wanted) this.soon();
    });
    this.#paint(time);
  }
};

// js/state/kernel-watch.ts
var PING_MS = 350;
var PATIENCE_MS = 400;
var KernelWatch = class {
  waiting = false;
  #ping;
  #changed;
  #timer;
  constructor(ping, changed) {
    this.#ping = ping;
    this.#changed = changed;
  }
  /** Something has been sent that the kernel must act on. */
  expect() {
    this.#timer ??= setTimeout(() => {
      this.#ping();
      this.#timer = setTimeout(() => this.#wait(8 * PATIENCE_MS), PATIENCE_MS);
    }, PING_MS);
  }
  /** The kernel has come to the ping, and so to everything sent before it. */
  answered() {
    this.close();
    if (!this.waiting) return;
    this.waiting = false;
    this.#changed();
  }
  close() {
    clearTimeout(this.#timer);
    this.#timer = void 0;
  }
  /** The answer may have been lost, so ask again, ever less often. */
  #wait(delay) {
    this.waiting = true;
    this.#changed();
    this.#timer = setTimeout(() => {
      this.#ping();
      this.#wait(2 * delay);
    }, delay);
  }
};

// js/state/questions.ts
var REMEMBERED = 40;
var DEBOUNCE_MS = 150;
var LONGEST_WAIT_MS = 3e3;
var Questions = class {
  #link;
  #answers = /* @__PURE__ */ new Map();
  #channels = /* @__PURE__ */ new Map();
  constructor(link) {
    this.#link = link;
  }
  /** Return the answer if it is known. If it is not, and `send` holds, ask for it. */
  ask(question2, send = true) {
    const key = keyOf(question2);
    const known = this.#answers.get(key);
    if (known) {
      this.#remember(key, known);
      return known.value;
    }
    if (!send || this.#link.kernel() !== "live") return null;
    const before = this.#channels.get(channelOf(question2));
    const now = performance.now();
    if (before && keyOf(before.wanted) === key && (before.timer !== void 0 || before.sent === key))
      return null;
    const channel = Object.assign(before ?? { sent: "", sentAt: -Infinity, wantedAt: -Infinity }, {
      wanted: question2
    });
    const isRapid = now - channel.wantedAt < DEBOUNCE_MS;
    channel.wantedAt = now;
    this.#channels.set(channelOf(question2), channel);
    this.#schedule(
      channel,
      Math.max(isRapid ? DEBOUNCE_MS : 0, channel.sentAt + LONGEST_WAIT_MS - now)
    );
    return null;
  }
  /** Why a question has no answer, or "". */
  failure(question2) {
    return this.#answers.get(keyOf(question2))?.error ?? "";
  }
  receive(answer) {
    const key = keyOf(answer.question);
    this.#remember(key, answer);
    const channel = this.#channels.get(channelOf(answer.question));
    if (channel?.sent !== key) return;
    Object.assign(channel, { sent: "", sentAt: -Infinity });
    if (channel.timer !== void 0) this.#schedule(channel, DEBOUNCE_MS);
  }
  close() {
    for (const channel of this.#channels.values()) clearTimeout(channel.timer);
    this.#channels.clear();
    this.#answers.clear();
  }
  #schedule(channel, delay) {
    const send = () => {
      Object.assign(channel, {
        sent: keyOf(channel.wanted),
        sentAt: performance.now(),
        timer: void 0
      });
      this.#link.send({ type: "ask", question: channel.wanted });
    };
    clearTimeout(channel.timer);
    if (delay > 0) channel.timer = setTimeout(send, delay);
    else send();
  }
  #remember(key, answer) {
    this.#answers.delete(key);
    this.#answers.set(key, answer);
    const [oldest] = this.#answers.keys();
    if (this.#answers.size > REMEMBERED && this.#link.kernel() !== "none")
      this.#answers.delete(oldest);
  }
};
function keyOf({ kind, run, epoch, name, names, k, nodes, options }) {
  return JSON.stringify([kind, run, epoch, name, names, k, nodes, options]);
}
function channelOf({ kind, pinned }) {
  return `${kind} ${pinned}`;
}

// js/state/segments.ts
function aboutSegments(kind, run, { link }, more = {}) {
  const options = { revision: link.get("_segments_revision"), ...more };
  return { kind, run: run.id, pinned: run.pinned, k: link.get("n_clusters"), options };
}
function usesSegments({ link }) {
  return link.get("n_clusters") !== null || link.get("layer") === "clusters";
}

// js/state/store.ts
var Store = class {
  setup = null;
  data = null;
  current = null;
  pinned = null;
  status = null;
  overlay = null;
  step = null;
  notice = "";
  /** Whether the kernel has gone, so that no more frames will come. */
  disconnected = false;
  #gap = false;
  #points = new Float32Array();
  apply(message) {
    switch (message.type) {
      case "setup":
        this.setup = message;
        break;
      case "data":
        if (message.id !== this.data?.id) this.current = this.pinned = null;
        this.data = message;
        break;
      case "run":
        this.#gap = false;
        if (equal(message.points, this.#points)) message.points = this.#points;
        this.#points = message.points;
        if (this.current && isSameLattice(message.lattice, this.current.run.lattice))
          message.lattice = this.current.run.lattice;
        if (message.pinned) this.pinned = { run: message, frames: [] };
        else if (message.id >= (this.status?.run ?? 0)) this.current = { run: message, frames: [] };
        break;
      case "frames": {
        const recording = message.pinned ? this.pinned : this.current;
        if (recording?.run.id === message.run && recording.frames.length === message.first) {
          recording.frames = recording.frames.concat(message.frames);
        } else if (message.run >= (this.status?.run ?? 0) || message.pinned) this.#gap = true;
        break;
      }
      case "status":
        if (message.run < (this.status?.run ?? 0)) break;
        if (message.run !== this.status?.run) this.notice = "";
        this.status = message;
        if (message.run !== this.current?.run.id) this.current = null;
        break;
      case "unpin":
        this.pinned = null;
        break;
      case "overlay":
        this.overlay = message.overlay;
        break;
      case "step":
        this.step = message.step;
        break;
      case "notice":
        this.notice = message.text;
        break;
    }
    if (this.step?.run !== this.status?.run) this.step = null;
  }
  /** Whether every frame that Python has sent is here. */
  get intact() {
    return !this.#gap && this.status !== null && (this.current?.frames.length ?? 0) >= this.status.frames;
  }
  get training() {
    return !this.disconnected && (this.status?.state ?? "training") === "training";
  }
};
function equal(a, b) {
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return a.length === b.length;
}
function isSameLattice(a, b) {
  const parts = ["positions", "edges", "outlines"];
  return !a.wrap === !b.wrap && parts.every((part) => equal(a[part], b[part]));
}
function between(frames, epoch) {
  const index = frames.findIndex((frame) => frame.epoch >= epoch);
  const after = frames[index < 0 ? frames.length - 1 : index];
  if (index <= 0 || after.epoch === epoch) return [after, after, 0];
  const before = frames[index - 1];
  return [before, after, (epoch - before.epoch) / (after.epoch - before.epoch)];
}
function nearest(frames, epoch) {
  const [before, after, share2] = between(frames, epoch);
  return share2 <= 0.5 ? before : after;
}

// js/state/timeline.ts
var SECONDS_PER_RUN = 3;
var SECONDS_FAST_FORWARD = 1.2;
var SLOWEST_EPOCHS_PER_SECOND = 4;
var Timeline = class {
  /** Where playback stands, in epochs; between two frames while it plays. */
  position = 0;
  playing = false;
  speed = 1;
  /** Set for the playback with which an explorer opens, since its reader wants the map. */
  fastForward = false;
  #store;
  constructor(store) {
    this.#store = store;
  }
  get start() {
    return this.#store.current?.frames[0]?.epoch ?? 0;
  }
  /** The last epoch that can be shown now. A pinned run may be the longer one. */
  get reached() {
    const { current, pinned, training } = this.#store;
    const own = current?.frames.at(-1)?.epoch ?? 0;
    return training ? own : Math.max(own, pinned?.frames.at(-1)?.epoch ?? 0);
  }
  /** The last epoch that there will be, or that a stopped run was meant to have. */
  get end() {
    const { current, status } = this.#store;
    return status?.state === "done" ? this.reached : Math.max(current?.run.epochs ?? 0, this.reached);
  }
  /** Whether the run was cut short, by an error or by the loss of its kernel. */
  get stopped() {
    return !this.#store.training && this.#store.status?.state !== "done";
  }
  /** The epoch to draw: `position`, on a frame unless playing. */
  get epoch() {
    const frames = this.#frames();
    if (!frames.length) return 0;
    return this.playing ? Math.min(this.position, this.reached) : nearest(frames, this.position).epoch;
  }
  pauseAt(epoch) {
    this.playing = false;
    this.position = epoch;
  }
  play() {
    const atEnd = this.position >= (this.stopped ? this.reached : this.end);
    this.position = atEnd ? this.start : this.epoch;
    this.playing = true;
    this.fastForward = false;
  }
  /** The epoch of the frame before or after the one shown. */
  neighbor(direction) {
    const frames = this.#frames();
    if (!frames.length) return 0;
    const shown = nearest(frames, this.epoch);
    return (frames[frames.indexOf(shown) + direction] ?? shown).epoch;
  }
  advance(seconds) {
    const pace = Math.max(
      SLOWEST_EPOCHS_PER_SECOND,
      this.end / (this.fastForward ? SECONDS_FAST_FORWARD : SECONDS_PER_RUN)
    );
    this.position = Math.min(this.position + seconds * pace * this.speed, this.reached);
    if (!this.#store.training && this.position >= this.reached) this.playing = false;
  }
  #frames() {
    const { current, pinned } = this.#store;
    const own = current?.frames ?? [];
    const last = own.at(-1)?.epoch;
    if (last === void 0 || this.reached === last) return own;
    return own.concat(pinned?.frames.filter((frame) => frame.epoch > last) ?? []);
  }
};

// js/state/session.ts
var REPORT_PAUSE_MS = 120;
var HOLD_MS = 200;
var RESEND_MS = 400;
var STEP_SECONDS = 0.6;
var SHOWN_TRAITS = [
  "layer",
  "selected_nodes",
  "n_clusters",
  "elevation",
  "trust",
  "time",
  "compare"
];
var Session = class {
  link;
  store = new Store();
  timeline = new Timeline(this.store);
  questions;
  downloads;
  kernelWatch;
  hover = null;
  /** The row that was looked up in the Rows tab, and its node in that frame. */
  found = null;
  /** Which component planes are shown, when not all of them fit. */
  planePage = 0;
  /** The nodes inside a lasso that is still being drawn. */
  lassoed = null;
  /** How far the nodes have moved in the online step shown, from 0 to 1. */
  stepProgress = 1;
  /** Counts every change but the pointer's, so that views know what they may reuse. */
  revision = 0;
  #views = /* @__PURE__ */ new Set();
  #scheduler = new FrameScheduler((now) => this.#tick(now));
  #opening = true;
  #lastTick = null;
  #pauseTimer;
  #resendTimer;
  constructor(link) {
    this.kernelWatch = new KernelWatch(
      () => link.send({ type: "ping" }),
      () => this.repaint()
    );
    const send = (command) => {
      if (link.kernel() === "live") this.kernelWatch.expect();
      link.send(command);
    };
    this.link = { ...link, send };
    this.questions = new Questions(this.link);
    this.downloads = new Downloads(this.link);
    this.#receive(link.get("_replay"));
    if (this.store.training) this.#askToResend();
    else this.timeline.pauseAt(link.get("_paused_epoch") ?? this.timeline.reached);
    link.onPacket((packet) => this.#receive(packet));
    link.onChange("_paused_epoch", () => {
      const paused = link.get("_paused_epoch");
      if (paused !== null) this.timeline.pauseAt(paused);
      else this.timeline.playing = true;
      this.changed();
    });
    link.onChange("_replay", () => this.store.training && this.#askToResend());
    link.onChange("_slider_states", () => this.#scheduler.soon());
    link.onChange("_segments_revision", () => {
      const run = this.store.status?.state === "done" && this.store.current?.run;
      const isDue = run && link.get("layer") === "clusters";
      if (isDue && !this.questions.ask(aboutSegments("clusters", run, this))) this.repaint();
      else this.changed();
    });
    for (const name of SHOWN_TRAITS) link.onChange(name, () => this.changed());
  }
  /** Call `paint` in every animation frame that has something new, until `signal` aborts. */
  watch(paint, signal) {
    this.#views.add(paint);
    signal.addEventListener("abort", () => this.#views.delete(paint));
    this.changed();
  }
  changed() {
    this.store.disconnected = this.link.kernel() === "dead";
    this.revision++;
    this.repaint();
  }
  repaint() {
    if (this.#views.size) this.#scheduler.now();
  }
  /** A setting has changed: hold playback briefly, to let the new run through sooner. */
  expectRun() {
    this.kernelWatch.expect();
    if (this.timeline.playing) this.#scheduler.hold(HOLD_MS);
  }
  /** Stop at `epoch`. Python hears of it once the timeline has rested briefly. */
  seek(epoch) {
    this.#leaveSteps();
    this.timeline.pauseAt(epoch);
    this.timeline.pauseAt(this.timeline.epoch);
    clearTimeout(this.#pauseTimer);
    this.#pauseTimer = setTimeout(() => this.#reportPause(), REPORT_PAUSE_MS);
    this.changed();
  }
  togglePlay() {
    if (this.timeline.playing) this.seek(this.timeline.epoch);
    else this.#play();
  }
  /** Show the next row of online training. */
  step() {
    this.link.send({ type: "step", epoch: Math.floor(this.timeline.epoch) });
  }
  point(hover) {
    if (hover?.node === this.hover?.node && hover?.pinned === this.hover?.pinned) return;
    this.hover = hover;
    this.repaint();
  }
  /** Select `nodes`. With `extend`, add them, or take them out if they are all in already. */
  select(nodes, extend = false) {
    const chosen = new Set(extend ? this.link.get("selected_nodes") : []);
    const remove = nodes.every((node) => chosen.has(node));
    for (const node of nodes) chosen[remove ? "delete" : "add"](node);
    if (this.#pauseTimer !== void 0) this.#reportPause();
    this.link.set(
      "selected_nodes",
      [...chosen].sort((a, b) => a - b)
    );
  }
  /** Select the nodes of a cluster. Clusters are the final map's, so the timeline goes there. */
  selectCluster(nodes, extend) {
    const last = this.store.current?.frames.at(-1)?.epoch ?? 0;
    if (this.timeline.epoch < last) this.seek(last);
    this.select(nodes, extend);
  }
  close() {
    this.#views.clear();
    this.store.current = this.store.pinned = this.found = null;
    this.questions.close();
    this.kernelWatch.close();
    clearTimeout(this.#pauseTimer);
    clearTimeout(this.#resendTimer);
  }
  #receive(packet) {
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
      this.#resendTimer = void 0;
    }
    if (!messages.every((one) => one.type === "answer" && TAB_ONLY.has(one.question.kind)))
      this.revision++;
    const moreFrames = packet.messages.length === 1 && store.training;
    if (moreFrames && this.#views.size) this.#scheduler.soon();
    else this.repaint();
  }
  #play() {
    this.#leaveSteps();
    this.timeline.play();
    this.#reportPause();
    this.changed();
  }
  #startRun() {
    const paused = this.link.get("_paused_epoch");
    const reducedMotion = globalThis.matchMedia?.("(prefers-reduced-motion: reduce)").matches;
    this.hover = this.found = this.#lastTick = null;
    this.timeline.pauseAt(paused ?? (reducedMotion ? Infinity : this.timeline.start));
    this.timeline.playing = paused === null && !reducedMotion;
    this.timeline.fastForward = this.#opening;
    this.#opening = false;
  }
  #tick(now) {
    const seconds = (now - (this.#lastTick ?? now)) / 1e3;
    const { timeline, store } = this;
    const before = [timeline.position, timeline.playing, this.stepProgress].join();
    if (timeline.playing && store.current) timeline.advance(seconds);
    this.stepProgress = Math.min(1, this.stepProgress + seconds / STEP_SECONDS);
    if (before !== [timeline.position, timeline.playing, this.stepProgress].join()) this.revision++;
    const moving = timeline.playing && timeline.position < timeline.reached || this.stepProgress < 1;
    this.#lastTick = moving ? now : null;
    if (moving && this.#views.size) this.#scheduler.soon();
    for (const paint of this.#views) paint();
  }
  #reportPause() {
    clearTimeout(this.#pauseTimer);
    this.#pauseTimer = void 0;
    this.link.set("_paused_epoch", this.timeline.playing ? null : this.timeline.epoch);
  }
  #leaveSteps() {
    if (this.store.step) this.link.send({ type: "leave_steps" });
    this.store.step = null;
  }
  #askToResend() {
    this.#resendTimer ??= setTimeout(() => {
      this.#resendTimer = void 0;
      this.link.send({ type: "resend" });
    }, RESEND_MS);
  }
};

// js/dom.ts
function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, attributes, children);
}
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children.filter((child) => Boolean(child)));
  return element;
}
var ICONS = {
  play: "M5 3.5v9l7.5-4.5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  back: "M4 4v8M12 4v8L6.5 8z",
  forward: "M12 4v8M4 4v8l5.5-4z",
  save: "M8 2.5v7.5M5 7l3 3 3-3M3 13h10",
  enlarge: "M9.5 3H13v3.5M13 3 9 7M6.5 13H3V9.5M3 13l4-4",
  lasso: "M5 10.2C1 8.5 2 3 8 3s7.5 6.5 1 7.5c-3 .4-5-1.5-4.5.5s1 2-.5 3"
};
function icon(name) {
  const attributes = { viewBox: "0 0 16 16", class: "sw-icon", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}
function button(action, content, help, onClick) {
  const element = h("button.sw-button", { type: "button", "data-action": action }, content);
  element.title = help;
  if (!element.textContent) element.setAttribute("aria-label", help);
  element.addEventListener("click", onClick);
  return element;
}
function opener(action, text, help, drawer) {
  const element = button(action, text, help, () => show(Boolean(drawer.hidden)));
  const show = (open) => {
    drawer.hidden = !open;
    element.setAttribute("aria-expanded", String(open));
  };
  show(false);
  return element;
}
function setPressed(element, pressed) {
  element.setAttribute("aria-pressed", String(pressed));
}
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
function swatch(color) {
  const element = h("span.sw-swatch");
  element.style.background = color;
  return element;
}
function table(head, rows) {
  const line = (tag, cells2) => h("tr", {}, ...cells2.map((text) => h(tag, { title: text }, text)));
  const body = h("tbody", {}, ...rows.map((cells2) => line("td", cells2)));
  return h("table.sw-table", {}, h("thead", {}, line("th", head)), body);
}
function changeDetector() {
  let last;
  return (...values) => {
    const changed = !last || values.some((value, i) => !Object.is(value, last?.[i]));
    last = values;
    return changed;
  };
}

// js/bars/plain-slider.ts
var PlainSlider = class {
  el;
  #input = h("input", { type: "range", min: 0 });
  #readout = h("span.sw-readout");
  #session;
  #name;
  #labels = [];
  /** Until Python has answered this move, what it sends would pull the handle back. */
  #unanswered = null;
  constructor(session, name, description) {
    this.#session = session;
    this.#name = name;
    this.#input.setAttribute("aria-label", description);
    this.#input.addEventListener("input", () => this.#move());
    this.el = h("div.sw-stand-in", {}, this.#input, this.#readout);
  }
  paint() {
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
  #move() {
    const [move, label] = [Math.random(), this.#showLabel()];
    this.#unanswered = move;
    this.#session.link.send({ type: "move_slider", name: this.#name, label, move });
    this.#session.expectRun();
  }
  #showLabel() {
    const label = this.#labels[this.#input.valueAsNumber];
    setText(this.#readout, label);
    this.#input.setAttribute("aria-valuetext", label);
    return label;
  }
};

// js/bars/controls.ts
var INVITATION = "Move a slider to retrain. Point at one to read what it does.";
function kernelNotice({ link, kernelWatch }) {
  if (link.kernel() === "dead")
    return "The kernel is gone. Replay still works; run the cell again to train.";
  if (link.kernel() === "lost")
    return "The connection to the kernel is lost. Replay still works; training needs it back.";
  return kernelWatch.waiting ? "Waiting for the kernel, which is busy. The panels do not show your last change yet." : "";
}
var Controls = class {
  el;
  #context;
  #host;
  #main = h("div.sw-sliders");
  #more = h("div.sw-sliders.sw-more");
  #hint = h("p.sw-hint", { role: "status" });
  #help = "";
  #plainSliders = [];
  #placed = /* @__PURE__ */ new Set();
  constructor(context, host, galleryButton) {
    this.#context = context;
    this.#host = host;
    const more = opener("more", "More", "Show the other settings", this.#more);
    more.addEventListener("click", () => context.session.repaint());
    const top = h("div.sw-top", {}, this.#main, h("div.sw-openers", {}, galleryButton, more));
    this.el = h("div.sw-controls", {}, top, this.#more, this.#hint);
  }
  paint() {
    const { store, link } = this.#context.session;
    for (const control of store.setup?.controls ?? []) {
      const wanted = control.main || !this.#more.hidden;
      if (wanted && !this.#placed.has(control.name)) this.#place(control);
    }
    for (const slider of this.#plainSliders) slider.paint();
    this.#main.inert = this.#more.inert = link.kernel() !== "live";
    const warning = kernelNotice(this.#context.session) || store.notice || store.current?.run.caveat;
    setText(
      this.#hint,
      warning || this.#help || store.data?.description || (this.#main.inert ? "" : INVITATION)
    );
    this.#hint.title = this.#hint.textContent;
    this.#hint.classList.toggle("sw-alert", Boolean(warning));
  }
  #place({ name, label, help, main }) {
    const { session, signal } = this.#context;
    const slot = h("div.sw-slider");
    const control = h(
      "div.sw-control",
      { "data-control": name, title: help },
      h("span.sw-label", {}, label),
      slot
    );
    const say = (text) => () => {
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
      slot.querySelector(".widget-readout")?.setAttribute("contenteditable", "false");
      view.listenTo(view.model, "change:index", () => session.expectRun());
    });
  }
};

// js/format.ts
var GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
function number(value) {
  if (value === null || value === void 0 || !Number.isFinite(value)) return "\u2013";
  const size = Math.abs(value);
  let text = String(Number(value.toPrecision(3)));
  if (size >= 1e15 || size > 0 && size < 1e-3) text = value.toExponential(1);
  else if (size >= 1e4) text = GROUPED.format(value);
  else if (size >= 100) text = value.toFixed(0);
  return text.replace(/^-/, "\u2212");
}
function pair(a, b) {
  if (!(Math.abs(a - b) < 0.01 * Math.abs(a)) || a === b) return [number(a), number(b)];
  const digits = Math.min(15, 2 + Math.ceil(Math.log10(Math.abs(a / (a - b)))));
  const write = (value) => String(Number(value.toPrecision(digits))).replace(/^-/, "\u2212");
  return [write(a), write(b)];
}
var MS_PER_YEAR = 365.2425 * 24 * 3600 * 1e3;
function date(years, step = Infinity) {
  const time = new Date(1e3 * Math.round((years - 1970) * MS_PER_YEAR / 1e3));
  if (Number.isNaN(time.getTime())) return "\u2013";
  const minutes = step * MS_PER_YEAR / 6e4;
  const length = minutes < 0.99 ? 19 : minutes < 23 * 60 ? 16 : 10;
  return time.toISOString().slice(0, length).replace("T", " ");
}
function datePair(a, b) {
  const step = Math.abs(a - b) / 3 || Infinity;
  return [date(a, step), date(b, step)];
}
function percent(share2) {
  if (share2 === null) return "\u2013";
  return `${(100 * share2).toFixed(share2 > 0 && share2 < 0.095 ? 1 : 0)}%`;
}
function exactPercent(share2) {
  if (share2 > 0 && share2 < 5e-4) return "<0.1%";
  return share2 < 1 && share2 >= 0.995 ? ">99%" : percent(share2);
}
function whole(n) {
  return GROUPED.format(n);
}
function count(n, noun) {
  return `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
}
function ticks(low, high, wanted) {
  const rough = (high - low) / Math.max(1, wanted);
  if (!(rough > 0 && Number.isFinite(rough))) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// js/state/computed-layers.ts
var COMPUTED_LAYERS = {
  prediction: "Prediction",
  comparison: "Compare groups",
  row_names: "Row names",
  top_features: "Top features",
  star_glyphs: "Stars",
  pmatrix: "P-Matrix",
  ustar: "U*-Matrix"
};
function question(name, { run }, { link }) {
  const options = name === "comparison" ? link.get("compare") : null;
  return { kind: "layer", run: run.id, pinned: run.pinned, name, options };
}
function absentLayers({ store, link, questions }) {
  const { data, current } = store;
  const isHeld = (name) => {
    const options = name === "comparison" ? link.get("compare") : null;
    return questions.ask({ kind: "layer", run: current?.run.id ?? 0, name, options }, false);
  };
  if (link.kernel() === "none") return Object.keys(COMPUTED_LAYERS).filter((name) => !isHeld(name));
  const unnamed = !data?.hasRowNames && link.get("layer") !== "row_names";
  return [...data?.target === null ? ["prediction"] : [], ...unnamed ? ["row_names"] : []];
}
function computedLayer(name, snapshot, session, standIn, waiting2) {
  const title = COMPUTED_LAYERS[name];
  if (!snapshot.ended) return { ...standIn, note: `${title}: when training ends` };
  const asked = question(name, snapshot, session);
  const found = session.questions.ask(asked);
  if (!found)
    return { ...standIn, note: `${title}: ${session.questions.failure(asked) || waiting2}` };
  const { caption, values, scale, range, levels } = found;
  return {
    caption,
    note: [found.note, !snapshot.final && "final map"].filter(Boolean).join(", "),
    scalar: values && scale && { values, scale, range },
    levels,
    column: classColumn(found, snapshot, session),
    computed: found
  };
}
function classColumn({ levels, classes, caption }, { frame, data: { labels } }, { store }) {
  if (!levels || !classes) return;
  const palette = store.setup?.palette.categories ?? [];
  const known = labels?.kind === "category" ? labels : null;
  const own = classes.map((name) => known?.colors[known.categories.indexOf(name)]);
  return {
    kind: "category",
    name: caption,
    categories: classes.slice(0, palette.length),
    colors: own.map((color, k) => own.every(Boolean) && color || palette[k % palette.length]),
    codes: frame.winners.map((node) => levels[node] ?? -1),
    missing: false
  };
}
function describeComputed({ rowNames }, node) {
  if (!rowNames) return null;
  const names = rowNames.names[node];
  return names.join(", ") + (rowNames.counts[node] > names.length ? ", \u2026" : "");
}

// js/state/prototypes.ts
function plane(prototypes, feature, nodes) {
  const width = prototypes.length / nodes;
  return new Float32Array(nodes).map((_, node) => prototypes[node * width + feature]);
}
function columnValue(column, values) {
  if (column.kind !== "cyclic") return values[column.first];
  const { first, start, period } = column;
  const turns = Math.atan2(values[first + 1], values[first]) / (2 * Math.PI) - start / period;
  return start + period * Math.max(0, turns - Math.floor(turns + 1e-6));
}
function columnPlane(run, column, prototypes) {
  const width = run.features.length;
  const read = isCategory(column) ? likeliestLevel : columnValue;
  return Array.from(
    { length: prototypes.length / width },
    (_, node) => read(column, prototypes.subarray(node * width))
  );
}
function isCategory({ kind }) {
  return kind === "levels" || kind === "ordered";
}
function levelNames({ features }, column) {
  if (column.kind === "ordered") return column.levels;
  const own = features.slice(column.first, column.first + column.width);
  return own.map((feature) => feature.slice(column.name.length + 1));
}
function likeliestLevel(column, values) {
  const own = values.subarray(column.first, column.first + column.width);
  if (column.kind !== "ordered" || Number.isNaN(own[0])) return own.indexOf(Math.max(...own));
  return Math.max(0, Math.min(column.levels.length - 1, Math.round(own[0])));
}
function describeValue(run, column, values) {
  const { name, kind, first } = column;
  if (!isCategory(column)) return `${name} ${number(columnValue(column, values))}`;
  const level = likeliestLevel(column, values);
  if (level < 0) return `${name} \u2013`;
  const share2 = kind === "levels" ? ` (${percent(Math.min(1, values[first + level]))})` : "";
  return `${name}=${levelNames(run, column)[level]}${share2}`;
}
function lessMean(prototypes, nodes) {
  const width = prototypes.length / nodes;
  const mean = new Float64Array(width);
  for (let i = 0; i < prototypes.length; i++) mean[i % width] += prototypes[i] / nodes;
  return prototypes.map((value, i) => value - mean[i % width]);
}

// js/state/layers.ts
var scalar = (caption, values, scale) => ({
  caption,
  scalar: { values, scale }
});
var umatrix = (snapshot) => scalar("distance to neighbours", snapshot.umatrix, "umatrix");
var hits = (snapshot) => {
  const { value, note } = snapshot.hits();
  return { ...scalar("rows per node", value, "counts"), note };
};
var LAYERS = {
  umatrix: ["U-Matrix", umatrix],
  hits: ["Hits", hits],
  error: ["Node error", errors],
  labels: [
    "Label mix",
    (snapshot) => snapshot.data.labels ? summary(snapshot, snapshot.data.labels) : umatrix(snapshot)
  ],
  clusters: ["Segments", clusters],
  planes: ["Component planes", (snapshot, session) => codebook("planes", snapshot, session)],
  prototypes: ["Prototypes", (snapshot, session) => codebook("glyphs", snapshot, session)],
  dwell: ["Dwell time", ({ frame }) => scalar("mean stay, in rows", frame.dwell ?? [], "counts")],
  transitions: ["Transitions", transitions],
  colors: ["Own colours", ownColors]
};
function layerChoices(session) {
  const { data } = session.store;
  const absent = [
    ...data?.labels ? [] : ["labels"],
    ...data?.sequence ? [] : ["dwell", "transitions"],
    ...data?.ownColors ? [] : ["colors"],
    ...data?.isSparse ? ["planes", "prototypes"] : ["top_features"],
    ...absentLayers(session)
  ];
  const titles = Object.entries(LAYERS).map(([name, [title]]) => [name, title]);
  titles.push(...Object.entries(COMPUTED_LAYERS));
  return [
    titles.filter(([name]) => !absent.includes(name)),
    (data?.columns ?? []).map(({ name }) => [layerOfColumn(name), name])
  ];
}
function layerOfColumn(name) {
  const clashes = Object.hasOwn(LAYERS, name) || Object.hasOwn(COMPUTED_LAYERS, name);
  return clashes || name.startsWith("column:") ? `column:${name}` : name;
}
function layerOf(snapshot, session) {
  if (snapshot.step) {
    const values = snapshot.step.strength;
    return {
      caption: "pull h of the neighbourhood",
      scalar: { values, scale: "counts", range: [0, 1] }
    };
  }
  const name = session.link.get("layer");
  if (Object.hasOwn(LAYERS, name)) return LAYERS[name][1](snapshot, session);
  if (Object.hasOwn(COMPUTED_LAYERS, name))
    return computedLayer(name, snapshot, session, umatrix(snapshot), waiting(session));
  return columnLayer(name.replace(/^column:/, ""), snapshot, session);
}
function describe(layer, node, scale) {
  if (layer.clusters) return segmentName(layer.clusters, layer.clusters.groups[node]);
  if (layer.computed?.rowNames) return describeComputed(layer.computed, node);
  if (layer.levels && layer.column?.kind === "category")
    return `${layer.caption}: ${layer.column.categories[layer.levels[node]] ?? "a rarer level"}`;
  if (!layer.scalar) return null;
  const { values, isDate } = layer.scalar;
  const step = isDate && scale ? (scale.high - scale.low) / 30 : Infinity;
  return `${layer.caption}: ${isDate ? date(values[node], step) : number(values[node])}`;
}
function errors(snapshot) {
  const { value, note } = snapshot.errors();
  return { ...scalar("mean distance of a node's rows", value, "errors"), note };
}
function transitions(snapshot) {
  const arrows = snapshot.frame.transitions ?? void 0;
  if (!arrows?.length) return { ...hits(snapshot), note: "no row moves to another node" };
  const [most, fewest] = [arrows[2], arrows[arrows.length - 1]];
  const made = most === fewest ? `each made ${count(most, "time")}` : `made ${whole(fewest)} (thin) to ${whole(most)} times (thick)`;
  return {
    ...hits(snapshot),
    arrows,
    note: `arrows: ${arrows.length / 3} commonest moves, ${made}`
  };
}
function ownColors(snapshot) {
  const { run, frame, data, nodes } = snapshot;
  const prototypes = run.ownUnits && run.features.join() === "red,green,blue" && snapshot.prototypes();
  if (prototypes)
    return { caption: "each prototype's own colour", rgb: prototypes.value, note: prototypes.note };
  const sums = new Float64Array(3 * nodes);
  const rows = new Float64Array(nodes);
  frame.winners.forEach((node, row) => {
    if (node < 0) return;
    rows[node]++;
    for (let k = 0; k < 3; k++) sums[3 * node + k] += data.ownColors?.[3 * row + k] ?? 0;
  });
  return {
    caption: "mean colour of a node's drawn rows",
    rgb: sums.map((sum, i) => sum / rows[Math.floor(i / 3)])
  };
}
function summary(snapshot, column) {
  if (column.kind === "category") {
    const { value: value2, note: note2 } = snapshot.mix(column);
    return { caption: column.name, note: note2, mix: value2, column };
  }
  const { value, note } = snapshot.summary(column);
  const { name, isDate } = column;
  return { caption: `mean ${name}`, scalar: { values: value, scale: "values", isDate }, note };
}
function columnLayer(name, snapshot, session) {
  const { run } = snapshot;
  const trained = run.columns.find((column2) => column2.name === name);
  const isNumber = trained && !isCategory(trained);
  const prototypes = isNumber && run.ownUnits ? snapshot.prototypes() : null;
  if (trained && prototypes) {
    const values = columnPlane(run, trained, prototypes.value);
    return { ...scalar(`prototype ${name}`, values, "values"), note: prototypes.note };
  }
  const column = snapshot.column(name);
  if (column) return summary(snapshot, column);
  const offline = trained && !isNumber && session.link.kernel() !== "live";
  const fallback = offline && likeliestLevels(trained, snapshot, session);
  if (fallback) return fallback;
  const failure = session.questions.failure(
    snapshot.question("column", { name, epoch: void 0 })
  );
  return { caption: name, note: failure || waiting(session) };
}
function likeliestLevels(trained, snapshot, session) {
  const prototypes = snapshot.prototypes();
  if (!prototypes) return null;
  const { run, frame } = snapshot;
  const levels = Int16Array.from(columnPlane(run, trained, prototypes.value));
  const palette = session.store.setup?.palette.categories ?? [];
  const categories = levelNames(run, trained);
  const column = {
    kind: "category",
    name: trained.name,
    categories: categories.slice(0, palette.length),
    colors: categories.map((_, level) => palette[level % palette.length]),
    codes: frame.winners.map((node) => levels[node] ?? -1),
    missing: false
  };
  const note = [prototypes.note, "rows in their node's colour"].filter(Boolean).join(", ");
  return { caption: `prototype ${trained.name}`, levels, column, note };
}
function clusters(snapshot, session) {
  if (!snapshot.ended) return { caption: "segments", note: "found when training ends" };
  const question2 = aboutSegments("clusters", snapshot.run, session);
  const failure = session.questions.failure(question2);
  const isDue = !failure && session.link.kernel() === "live";
  const before = isDue ? CLUSTER_COLUMNS.get(snapshot.last)?.[0] : void 0;
  const found = session.questions.ask(question2) ?? before;
  if (!found) return { caption: "segments", note: failure || waiting(session) };
  const origin = found.named?.isEdited ? " (edited)" : question2.k === null ? " (suggested)" : "";
  const caption = count(found.count, found.named ? "segment" : "cluster") + origin;
  return {
    caption,
    clusters: found,
    column: clusterColumn(snapshot.last, found, session.store.setup?.palette.categories ?? []),
    note: [!snapshot.final && "final map", found.named?.note].filter(Boolean).join(" \xB7 ")
  };
}
function segmentName({ named }, k) {
  return named?.names[k] ?? `cluster ${k}`;
}
var CLUSTER_COLUMNS = /* @__PURE__ */ new WeakMap();
function clusterColumn(frame, found, palette) {
  const known = CLUSTER_COLUMNS.get(frame);
  if (known?.[0] === found) return known[1];
  const column = {
    kind: "category",
    name: "segment",
    categories: Array.from(
      { length: Math.min(found.count, palette.length) },
      (_, k) => segmentName(found, k)
    ),
    colors: Array.from({ length: found.count }, (_, k) => palette[k % palette.length]),
    codes: frame.winners.map((node) => found.groups[node] ?? -1),
    missing: false
  };
  CLUSTER_COLUMNS.set(frame, [found, column]);
  return column;
}
function codebook(as, snapshot, session) {
  const found = snapshot.prototypes();
  if (!found) {
    return {
      caption: "prototypes",
      note: session.timeline.playing ? "pause to see" : waiting(session)
    };
  }
  const units = snapshot.run.ownUnits ? "" : "shapes, without units";
  const note = [found.note, units].filter(Boolean).join(", ");
  return { ...umatrix(snapshot), [as]: found.value, note };
}
function waiting(session) {
  return session.link.kernel() === "live" ? "working\u2026" : "needs a running kernel";
}

// js/bars/footer.ts
var Footer = class {
  el;
  #context;
  #summary = h("span.sw-summary", { role: "status" });
  #notes = h("ul.sw-notes");
  #code = h("pre.sw-code");
  #statusChanged = changeDetector();
  constructor(context) {
    this.#context = context;
    const details = h("div.sw-drawer", {}, this.#notes);
    const copy2 = button("copy", "Copy", "Copy the code", async () => {
      getSelection()?.selectAllChildren(this.#code);
      try {
        await navigator.clipboard.writeText(this.#code.textContent);
        setText(copy2, "Copied");
      } catch {
        setText(copy2, "Press Ctrl+C");
      }
    });
    copy2.addEventListener("blur", () => setText(copy2, "Copy"));
    const code = h("div.sw-drawer.sw-listing", {}, this.#code, copy2);
    const openers = [
      opener("code", "Code", "Show Python that reproduces this map", code),
      opener("details", "Details", "Read what was done with the data", details)
    ];
    openers[0].addEventListener("click", () => context.session.repaint());
    const line = h(
      "div.sw-top",
      {},
      this.#summary,
      context.host && h("div.sw-openers", {}, ...openers)
    );
    this.el = h("div.sw-footer", {}, line, details, code);
  }
  paint() {
    const { store } = this.#context.session;
    const summary2 = store.status?.summary ?? "";
    setText(this.#summary, summary2 && store.pinned ? `Current run: ${summary2}` : summary2);
    if (!this.#code.parentElement?.hidden) setText(this.#code, this.#currentCode());
    if (!this.#statusChanged(store.status)) return;
    this.#notes.replaceChildren(...(store.status?.notes ?? []).map((note) => h("li", {}, note)));
  }
  /** A run brings the code of its map. That of the segments changes with each edit. */
  #currentCode() {
    const { session } = this.#context;
    const run = session.store.current?.run;
    if (!run || !usesSegments(session)) return run?.code ?? "";
    if (session.store.status?.state !== "done") return `${run.code}# Segments: when training ends`;
    const question2 = aboutSegments("code", run, session);
    const missing = session.questions.failure(question2) || waiting(session);
    return session.questions.ask(question2) ?? `${run.code}# Segments: ${missing}`;
  }
};

// js/draw/painter.ts
var pictureRatio = 0;
function pixelRatio() {
  return pictureRatio || globalThis.devicePixelRatio || 1;
}
function asPicture(ratio, draw) {
  pictureRatio = ratio;
  try {
    return draw();
  } finally {
    pictureRatio = 0;
  }
}
var FONT_SIZE = 11.5;
var font = (size) => `${size}px system-ui, sans-serif`;
var SMALLEST_FONT = 4;
var Painter = class {
  ctx;
  ratio = pixelRatio();
  isPicture = pictureRatio > 0;
  width;
  height;
  theme;
  #fontSize = FONT_SIZE;
  /** Size and clear `canvas`. */
  constructor(canvas, width, height, theme) {
    this.width = width;
    this.height = height;
    this.theme = theme;
    const [across, down] = [Math.round(width * this.ratio), Math.round(height * this.ratio)];
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    this.ctx = canvas.getContext("2d", { willReadFrequently: true });
    this.ctx.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    this.ctx.clearRect(0, 0, width, height);
    this.ctx.font = font(FONT_SIZE);
    this.ctx.textBaseline = "middle";
    this.ctx.lineJoin = this.ctx.lineCap = "round";
  }
  /** Write `text`, shortened to `room` pixels if need be. */
  text(text, [x, y], align, room = Infinity, color = "") {
    const excess = this.isPicture ? this.ctx.measureText(text).width / room : 0;
    if (excess > 1) this.ctx.font = font(Math.max(SMALLEST_FONT, 0.96 * this.#fontSize / excess));
    let shown = text;
    for (let kept = Math.min(text.length - 1, 120); kept > 0; kept--) {
      if (shown.length <= 121 && this.ctx.measureText(shown).width <= room) break;
      shown = `${text.slice(0, Math.ceil(kept / 2))}\u2026${text.slice(text.length - (kept >> 1))}`;
    }
    this.ctx.textAlign = align;
    this.ctx.fillStyle = color || this.theme.muted;
    this.ctx.fillText(shown, x, y);
    if (excess > 1) this.ctx.font = font(this.#fontSize);
  }
  /** Call `draw` with text of another size. */
  withFontSize(size, draw) {
    this.#fontSize = size;
    this.ctx.font = font(size);
    draw();
    this.#fontSize = FONT_SIZE;
    this.ctx.font = font(FONT_SIZE);
  }
  stroke(color, width, trace, alpha = 1) {
    Object.assign(this.ctx, { strokeStyle: color, lineWidth: width, globalAlpha: alpha });
    this.ctx.beginPath();
    trace();
    this.ctx.stroke();
    this.ctx.globalAlpha = 1;
  }
  /** Stroke with a rim of the background, so that the line shows on any colour. */
  bold(color, width, trace) {
    this.stroke(this.theme.paper, width + 2.5, trace, 0.9);
    this.stroke(color, width, trace);
  }
  fill(color, trace, alpha = 1) {
    Object.assign(this.ctx, { fillStyle: color, globalAlpha: alpha });
    this.ctx.beginPath();
    trace();
    this.ctx.fill();
    this.ctx.globalAlpha = 1;
  }
  dot(at2, radius, color, alpha = 1) {
    this.fill(color, () => this.circle(at2, radius), alpha);
  }
  line([x0, y0], [x1, y1]) {
    this.ctx.moveTo(x0, y0);
    this.ctx.lineTo(x1, y1);
  }
  circle([x, y], radius) {
    this.ctx.moveTo(x + radius, y);
    this.ctx.arc(x, y, radius, 0, 2 * Math.PI);
  }
  cross([x, y], size) {
    this.line([x - size, y - size], [x + size, y + size]);
    this.line([x - size, y + size], [x + size, y - size]);
  }
  arrow(from, to, head) {
    const angle = Math.atan2(from[1] - to[1], from[0] - to[0]);
    this.line(from, to);
    for (const turn of [angle - 0.5, angle + 0.5]) {
      this.line(to, [to[0] + head * Math.cos(turn), to[1] + head * Math.sin(turn)]);
    }
  }
};
function at(screen, index) {
  return [screen[3 * index], screen[3 * index + 1]];
}

// js/bars/gallery.ts
var THUMBNAIL = 46;
var Gallery = class {
  el = h("div.sw-gallery");
  opener = opener(
    "gallery",
    "Gallery",
    "Show the built-in data sets and lessons",
    this.el
  );
  #context;
  #changed = changeDetector();
  constructor(context) {
    this.#context = context;
    this.opener.hidden = !context.session.store.setup?.gallery.length;
    if (!this.opener.hidden) this.opener.click();
  }
  paint() {
    const { session, theme } = this.#context;
    const gallery = session.store.setup?.gallery ?? [];
    if (gallery.length && this.#changed(theme)) {
      const cards = (lessons) => gallery.filter(({ thumbnail }) => !thumbnail === lessons).map((example) => this.#card(example));
      this.el.replaceChildren(
        h("div.sw-cards", {}, ...cards(false)),
        h("div.sw-chips", {}, h("span.sw-muted", {}, "See it fail:"), ...cards(true))
      );
    }
    for (const card of this.el.querySelectorAll("button")) {
      setPressed(card, card.dataset.example === session.store.data?.example);
      card.disabled = session.link.kernel() !== "live";
    }
  }
  #card({ name, title, description, thumbnail }) {
    const { session, theme } = this.#context;
    const card = button(
      "example",
      h("span", {}, title),
      description,
      () => session.link.send({ type: "open_example", name })
    );
    card.dataset.example = name;
    if (!thumbnail) return card;
    const canvas = h("canvas");
    const painter = new Painter(canvas, THUMBNAIL, THUMBNAIL, theme);
    const colors = session.store.setup?.palette.categories ?? [];
    thumbnail.codes.forEach((code, row) => {
      const [x, y] = at(thumbnail.points, row);
      painter.dot(
        [2 + (THUMBNAIL - 4) * x, THUMBNAIL - 2 - (THUMBNAIL - 4) * y],
        1,
        colors[code] ?? theme.point
      );
    });
    card.prepend(canvas);
    return card;
  }
};

// js/state/pinning.ts
var SAME_UNITS = new Set(
  `shape topology toroidal init schedule adaptive sigma learning_rate algorithm shuffle neighborhood
  epochs tol subsample backend n_jobs random_state context_weight context_influence`.split(/\s+/)
);
function differences({ settings: own }, { settings: other }) {
  return Object.keys(own).filter((name) => own[name] !== other[name]);
}
function sameUnits(a, b) {
  return JSON.stringify(a.features) === JSON.stringify(b.features) && differences(a, b).every((name) => SAME_UNITS.has(name));
}
function sharedColumns(current, pinned) {
  const [own, other] = [current, pinned].map(({ columns }) => columns.map(({ name }) => name));
  const others = new Set(other);
  const both = own.filter((name) => others.has(name));
  return both.length ? both : [...own, ...other];
}

// js/state/readings.ts
var ERRORS = "QE: the mean distance from a row to its node. TE: the share of rows whose two best nodes are not neighbours.";
function readings(current, pinned) {
  const isAlike = !pinned || sameUnits(current.run, pinned.run);
  const names = pinned && !isAlike ? sharedColumns(current.run, pinned.run) : [];
  const unlike = ` The runs measure distance in different units, so QE cannot be compared. Variance explained is the share of a column's variance that lies between nodes, averaged over ${count(names.length, "column")}.`;
  return (pinned ? [pinned, current] : [current]).map((snapshot) => {
    const { sigma, rate, qe, te, sample } = snapshot.frame;
    const figures = [
      `\u03C3 ${number(sigma)}`,
      !pinned && `\u03B7 ${number(rate)}`,
      !isAlike && `variance explained ${percent(snapshot.ask("explained", { names }))}`,
      isAlike && `QE ${number(qe)}`,
      `TE ${percent(te)}${sample ? ` (sample of ${whole(sample)})` : ""}`
    ];
    return {
      run: pinned ? snapshot === pinned ? "Pinned" : "Current" : "",
      text: figures.filter(Boolean).join("   "),
      help: ERRORS + (isAlike ? "" : unlike)
    };
  });
}

// js/bars/transport.ts
var SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
var KEY_STEPS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1
};
var Transport = class {
  el;
  #context;
  #play;
  #pin;
  #step;
  #slider = h("input", {
    type: "range",
    min: 0,
    max: 0,
    "data-control": "epoch",
    "aria-label": "Epoch"
  });
  #epoch = h("span.sw-epoch");
  #measures = h("span.sw-readings");
  #playingChanged = changeDetector();
  #readingsChanged = changeDetector();
  constructor(context) {
    const { session, host } = context;
    const { timeline, link, store } = session;
    this.#context = context;
    const move = (direction) => session.seek(timeline.neighbor(direction));
    this.#play = button("play", icon("play"), "Play", () => session.togglePlay());
    this.#slider.addEventListener("input", () => session.seek(this.#slider.valueAsNumber));
    this.#slider.addEventListener("keydown", (event) => {
      if (!KEY_STEPS[event.key]) return;
      event.preventDefault();
      move(KEY_STEPS[event.key]);
    });
    const options = SPEEDS.map((value) => h("option", { value }, `${value}\xD7`));
    const speed = h(
      "select.sw-menu",
      { "data-control": "speed", "aria-label": "Playback speed" },
      ...options
    );
    speed.value = String(timeline.speed);
    speed.addEventListener("change", () => {
      timeline.speed = Number(speed.value);
    });
    this.#pin = button(
      "pin",
      "Pin",
      "Keep this run, to compare it with the next",
      () => link.send({ type: store.pinned ? "unpin" : "pin" })
    );
    const help = "Train on one row at a time and see each move (switches to online training)";
    this.#step = button("step", "Step by row", help, () => session.step());
    this.el = h(
      "div.sw-transport",
      {},
      h(
        "div.sw-playback",
        {},
        this.#play,
        button("back", icon("back"), "One epoch back", () => move(-1)),
        button("forward", icon("forward"), "One epoch on", () => move(1)),
        this.#slider,
        speed
      ),
      h(
        "div.sw-readout",
        {},
        this.#epoch,
        this.#measures,
        host && h("span.sw-lecture", {}, this.#pin, this.#step)
      )
    );
  }
  paint() {
    const { session, states } = this.#context;
    const { timeline, store, link } = session;
    if (this.#playingChanged(timeline.playing)) {
      this.#play.replaceChildren(icon(timeline.playing ? "pause" : "play"));
      this.#play.title = this.#play.ariaLabel = timeline.playing ? "Pause" : "Play";
    }
    const { start, end, reached } = timeline;
    const snapshot = states.current?.snapshot;
    const pinned = states.pinned?.snapshot;
    const epoch = Math.max(snapshot?.frame.epoch ?? 0, Math.floor(timeline.epoch));
    Object.assign(this.#slider, { min: start, max: end, value: epoch });
    for (const control of this.el.querySelectorAll(".sw-playback > *"))
      control.disabled = start === end;
    const along = (at2) => `${100 * (at2 - start) / (end - start || 1)}%`;
    this.#slider.style.setProperty("--sw-shown", along(timeline.epoch));
    this.#slider.style.setProperty("--sw-reached", along(reached));
    const { step } = store;
    const stopped = timeline.stopped ? ", stopped" : "";
    const within2 = step && `epoch ${step.epoch}, row ${whole(step.position + 1)} of ${whole(store.data?.rows ?? 0)}`;
    setText(this.#epoch, snapshot ? within2 ?? `epoch ${epoch}/${end}${stopped}` : "");
    this.#epoch.classList.toggle("sw-alert", timeline.stopped);
    const lines2 = snapshot && !step ? readings(snapshot, pinned) : [];
    if (this.#readingsChanged(JSON.stringify(lines2))) {
      const spans = lines2.map(
        ({ run, text, help }) => h("span", { title: help }, run && h("b", {}, `${run}  `), text)
      );
      this.#measures.replaceChildren(...spans);
    }
    setPressed(this.#pin, store.pinned !== null);
    setText(this.#pin, store.pinned ? "Unpin" : "Pin");
    setText(this.#step, step ? "Next row" : "Step by row");
    const connected = link.kernel() === "live";
    this.#step.disabled = !connected || !snapshot;
    this.#pin.disabled = !connected || !(store.pinned || snapshot?.ended);
  }
};

// js/draw/orbit.ts
var QUARTER_TURN = Math.PI / 2 - 0.01;
var Orbit = class {
  yaw = 0;
  pitch = 0;
  zoom = 1;
  #home = [0, 0];
  /** Make a viewpoint the one to return to, and go there if it is new. */
  setHome(yaw, pitch) {
    if (yaw === this.#home[0] && pitch === this.#home[1]) return;
    this.#home = [yaw, pitch];
    this.reset();
  }
  reset() {
    [this.yaw, this.pitch] = this.#home;
    this.zoom = 1;
  }
  /** Turn as if the scene were dragged by so many pixels. */
  drag(dx, dy) {
    this.yaw -= dx / 110;
    this.pitch = Math.max(-QUARTER_TURN, Math.min(QUARTER_TURN, this.pitch + dy / 110));
  }
  magnify(factor) {
    this.zoom = Math.max(0.4, Math.min(12, this.zoom * factor));
  }
  get flat() {
    return this.yaw === 0 && this.pitch === 0;
  }
  get key() {
    return [this.yaw, this.pitch, this.zoom].join();
  }
  /** The unit vector towards the viewer. */
  get eye() {
    const level = Math.cos(this.pitch);
    return [Math.sin(this.yaw) * level, Math.sin(this.pitch), Math.cos(this.yaw) * level];
  }
  /** Points as the viewer has them: x to the right, y up, z towards the viewer. */
  turn(points) {
    const [sinYaw, cosYaw] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const [sinPitch, cosPitch] = [Math.sin(this.pitch), Math.cos(this.pitch)];
    const turned = new Float32Array(points.length);
    for (let i = 0; i < points.length; i += 3) {
      const forward = points[i] * sinYaw + points[i + 2] * cosYaw;
      turned[i] = points[i] * cosYaw - points[i + 2] * sinYaw;
      turned[i + 1] = points[i + 1] * cosPitch - forward * sinPitch;
      turned[i + 2] = points[i + 1] * sinPitch + forward * cosPitch;
    }
    return turned;
  }
};
function inPerspective(turned, { width, height }, fieldOfView, distance) {
  const screen = turned.slice();
  const focus = height / 2 / Math.tan(fieldOfView / 2);
  for (let i = 0; i < screen.length; i += 3) {
    const scale = focus / (distance - screen[i + 2]);
    screen[i] = scale > 0 ? width / 2 + scale * screen[i] : Number.NaN;
    screen[i + 1] = height / 2 - scale * screen[i + 1];
  }
  return screen;
}
function within(points, bounds) {
  const kept = [];
  const fits = (at2, axis) => points[at2 + axis] >= bounds[axis] && points[at2 + axis] <= bounds[axis + 3];
  for (let i = 0; i < points.length; i += 3) {
    if (fits(i, 0) && fits(i, 1) && fits(i, 2)) kept.push(points[i], points[i + 1], points[i + 2]);
  }
  return Float32Array.from(kept.length ? kept : bounds);
}

// js/escape.ts
var OPEN = ['.sw-button[aria-expanded="true"]', '[data-action="enlarge"][aria-pressed="true"]'];
function dismiss(root, session, event) {
  const { link } = session;
  const focused = event.target;
  if (focused.matches("textarea, input:not([type=range], [type=checkbox])")) return;
  event.preventDefault();
  event.stopPropagation();
  const open = OPEN.flatMap((selector) => [...root.querySelectorAll(selector)]).filter(
    (button2) => button2.offsetParent
  );
  const closer = open.find((button2) => button2 === focused) ?? open[0];
  const hasPath = link.get("time") !== null;
  if (hasPath && focused.matches('[data-control="time"]')) link.set("time", null);
  else if (closer) closer.click();
  else if (link.get("selected_nodes").length) session.select([]);
  else if (hasPath) link.set("time", null);
  else {
    focused.blur();
    root.closest(".jp-Cell")?.focus({ preventScroll: true });
    return;
  }
  if (closer && !focused.offsetParent) closer.focus({ preventScroll: true });
}

// js/panels/chart.ts
var Chart = class {
  el = h("div.sw-slot");
  /** There is no bqplot here, so the panel draws in `el` itself. */
  isMissing;
  #view = null;
  #mounting = false;
  #resized = changeDetector();
  #context;
  #name;
  constructor(context, name) {
    this.#context = context;
    this.#name = name;
    this.isMissing = !context.host;
  }
  /** The figure's model, once it is on the page. Call this on every paint. */
  figure(width, height) {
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
};
function marksOf(figure) {
  return figure.get("marks");
}
function scaleOf(mark, axis) {
  return mark.get("scales")[axis];
}

// js/draw/picture.ts
var LEAST_WIDTH = 1600;
var CONTROLS = ".sw-tools, .sw-tooltip, .sw-on-screen, input, label:has(input)";
function pictureScale(panel) {
  return Math.max(2, Math.min(6, Math.ceil(LEAST_WIDTH / panel.offsetWidth)));
}
function sheetOf(panel, keys) {
  const sheet = panel.cloneNode(true);
  const twins = [...sheet.querySelectorAll("*")];
  panel.querySelectorAll("*").forEach((part, i) => {
    const twin = twins[i];
    if (part instanceof HTMLSelectElement) twin.replaceWith(part.selectedOptions[0]?.text ?? "");
    if (part instanceof HTMLCanvasElement && part.width && part.height) {
      const image = h("img", { src: part.toDataURL() });
      const { offsetWidth: width, offsetHeight: height } = part;
      image.style.cssText = `position:absolute;inset:0;width:${width}px;height:${height}px`;
      twin.replaceWith(image);
    }
    if (part.matches(".sw-body, .sw-bars"))
      twin.style.cssText = `min-width:${part.clientWidth}px;min-height:${part.clientHeight}px`;
  });
  for (const control of sheet.querySelectorAll(CONTROLS)) control.remove();
  sheet.querySelector(".sw-foot")?.append(...keys);
  sheet.className = "sw-panel sw-picture";
  return sheet;
}
async function savePicture(sheet, root, scale, name) {
  root.append(sheet);
  const { offsetWidth: width, offsetHeight: height } = sheet;
  const styled = copy(sheet);
  sheet.remove();
  styled.style.position = "static";
  const page = svg(
    "svg",
    { width: scale * width, height: scale * height, viewBox: `0 0 ${width} ${height}` },
    svg("foreignObject", { width, height }, styled)
  );
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(page))}`;
  await image.decode();
  const canvas = h("canvas", { width: scale * width, height: scale * height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const link = h("a", { download: `${name}.png`, href: canvas.toDataURL(), hidden: "" });
  document.body.append(link);
  link.click();
  link.remove();
}
function copy(node) {
  if (!(node instanceof HTMLElement || node instanceof SVGElement)) return node.cloneNode();
  const twin = node.cloneNode();
  twin.append(...Array.from(node.childNodes, copy));
  const style = getComputedStyle(node);
  for (const key of style) twin.style.setProperty(key, style.getPropertyValue(key));
  return twin;
}

// js/panels/panel.ts
var Panel = class {
  el;
  context;
  title = h("div.sw-title");
  tools = h("div.sw-tools");
  body = h("div.sw-body");
  foot = h("div.sw-foot");
  width = 0;
  height = 0;
  #reason = h("p.sw-reason", { hidden: "" });
  constructor(context, name, title) {
    this.context = context;
    this.title.append(title);
    this.body.append(this.#reason);
    const head = h("div.sw-head", {}, this.title, this.tools);
    this.el = h(
      "section.sw-panel",
      { "data-panel": name, "aria-label": title },
      head,
      this.body,
      this.foot
    );
    const save2 = () => this.#save(`som-${name}`);
    this.tools.append(button("save", icon("save"), "Save this panel as PNG", save2));
    const observer = new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      context.session.repaint();
    });
    observer.observe(this.body);
    context.signal.addEventListener("abort", () => observer.disconnect());
  }
  /** What a picture of this panel needs beneath it, since on screen another panel says it. */
  keys() {
    return [];
  }
  #save(name) {
    const scale = pictureScale(this.el);
    const sheet = asPicture(scale, () => {
      this.paint();
      return sheetOf(this.el, this.keys());
    });
    this.paint();
    savePicture(sheet, this.el.closest(".somwidget") ?? this.el, scale, name);
  }
  /** Say in one line why the panel is empty; "" takes the line away. */
  explain(reason) {
    this.#reason.hidden = !reason;
    setText(this.#reason, reason);
  }
  /** Add a button that switches something on and off. */
  addSwitch(action, content, help, set) {
    const element = button(action, content, help, () => {
      const on = element.getAttribute("aria-pressed") !== "true";
      setPressed(element, on);
      set(on);
    });
    setPressed(element, false);
    this.tools.prepend(element);
    return element;
  }
};

// js/panels/convergence.ts
var REDRAW_MS = 300;
var FEED_DELAY_MS = 40;
var ConvergencePanel = class extends Panel {
  #chart;
  #cursor = h("div.sw-cursor.sw-on-screen");
  #legend = h("div.sw-legend");
  #curvesChanged = changeDetector();
  #legendChanged = changeDetector();
  #drawnAt = -Infinity;
  #timer;
  constructor(context) {
    super(context, "convergence", "Convergence");
    this.#chart = new Chart(context, "convergence");
    this.body.append(this.#chart.el, this.#cursor);
    this.title.after(this.#legend);
    context.signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }
  paint() {
    const { session, states } = this.context;
    const { current, pinned, setup } = session.store;
    const figure = this.#chart.figure(this.width, this.height);
    const { isMissing } = this.#chart;
    const untrained = current?.run.epochs === 0 && !pinned;
    this.explain(untrained ? "This map came without a history." : "");
    this.#chart.el.style.opacity = current && !untrained ? "1" : "0";
    this.#cursor.hidden = untrained || !states.current || !(figure || isMissing);
    if (!current || !setup || !this.width) return;
    const end = Math.max(1, session.timeline.end);
    const chart = setup.convergence;
    const { margin } = chart;
    const across = this.width - margin.left - margin.right;
    const left = margin.left + across * session.timeline.epoch / end;
    this.#cursor.style.cssText = `top:${margin.top}px;bottom:${margin.bottom}px;translate:${left}px`;
    const isUnlike = pinned && !sameUnits(current.run, pinned.run);
    const sampled = current.frames.findLast(({ sample }) => sample)?.epoch;
    const notes = [
      pinned && `dashed: pinned${isUnlike ? ", whose QE is in other units and left out" : ""}`,
      sampled !== void 0 && `on a sample to epoch ${sampled}`
    ].filter((note) => typeof note === "string");
    if (this.#legendChanged(notes.join())) {
      const entries = chart.curves.map(
        ({ symbol, help, color }) => h("span", { title: help }, swatch(color), symbol)
      );
      this.#legend.replaceChildren(
        ...entries,
        ...notes.map((note) => h("span.sw-muted", {}, note))
      );
    }
    const wait = this.#drawnAt + REDRAW_MS - performance.now();
    if (wait > 0) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => session.repaint(), wait);
      return;
    }
    if (!this.#curvesChanged(current.frames, pinned?.frames, end, figure, isMissing && this.width))
      return;
    this.#drawnAt = performance.now();
    const runs = curvesOf(chart, [current, pinned]);
    if (isUnlike) runs[1].ys[0] = [];
    const highest = chart.headroom * Math.max(...runs.flatMap(({ ys }) => ys[0])) || 1;
    if (figure) setTimeout(() => feed(figure, chart, runs, end, highest), FEED_DELAY_MS);
    else if (isMissing) this.#chart.el.replaceChildren(this.#drawSvg(chart, runs, end, highest));
  }
  /** Stands in for bqplot. */
  #drawSvg(chart, runs, end, highest) {
    const { curves, margin, headroom } = chart;
    const { width, height } = this;
    const [right, bottom] = [width - margin.right, height - margin.bottom];
    const x = (epoch) => margin.left + (right - margin.left) * epoch / end;
    const y = (share2) => bottom - (bottom - margin.top) * share2;
    const text = (words, px, py, anchor) => svg("text", { x: px, y: py + 4, "text-anchor": anchor }, words);
    const lines2 = runs.flatMap(
      (run, dashed) => run.ys.map((values, i) => {
        const top = curves[i].side === "left" ? highest : headroom;
        const points = values.map((value, j) => [x(run.x[j]), y(value / top)]);
        const style = { stroke: curves[i].color, "stroke-dasharray": dashed ? "5 4" : "none" };
        return svg("polyline", { points: points.join(), ...style });
      })
    );
    return svg(
      "svg",
      { class: "sw-svg-chart sw-stand-in", width, height },
      svg("path", { d: `M${x(0)} ${y(1)}V${bottom}H${right}V${y(1)}` }),
      ...epochTicks(end).map((at2) => text(number(at2), x(at2), bottom + 11, "middle")),
      ...ticks(0, highest, 4).map((at2) => text(number(at2), x(0) - 6, y(at2 / highest), "end")),
      ...chart.shareTicks.map((at2) => text(percent(at2), right + 6, y(at2 / headroom), "start")),
      text(chart.xLabel, x(end / 2), bottom + 25, "middle"),
      text(curves[0].symbol, 4, y(0.5), "start"),
      ...lines2
    );
  }
};
function epochTicks(end) {
  return ticks(0, end, 6).filter(Number.isInteger);
}
function curvesOf({ curves }, recordings) {
  const runs = recordings.map(
    (one) => one ? [...one.run.history, ...one.frames] : []
  );
  const largest = (key) => runs.flat().reduce((most, measure2) => Math.max(most, measure2[key] ?? 0), 0) || 1;
  const units = curves.map(({ key, relative }) => relative ? largest(key) : 1);
  return runs.map((measures) => ({
    x: measures.map(({ epoch }) => epoch),
    ys: curves.map(({ key }, i) => measures.map((measure2) => (measure2[key] ?? 0) / units[i]))
  }));
}
function feed(figure, { curves }, runs, end, highest) {
  const marks = marksOf(figure);
  scaleOf(marks[0], "x").set({ max: end });
  scaleOf(marks[0], "y").set({ max: highest });
  const [epochs, errors2] = figure.get("axes");
  epochs.set({ tick_values: Float64Array.from(epochTicks(end)) });
  errors2.set({ tick_values: Float64Array.from(ticks(0, highest, 5)) });
  runs.forEach(({ x, ys }, run) => {
    for (const [i, side] of ["left", "right"].entries()) {
      const mark = marks[2 * run + i];
      const y = ys.filter((_, curve) => curves[curve].side === side);
      const visible = y[0].length > 0;
      if (visible) mark.set({ x: Float64Array.from(x), y: y.map((one) => Float64Array.from(one)) });
      mark.set({ visible });
    }
  });
}

// js/draw/geometry.ts
var INDEXES = /* @__PURE__ */ new WeakMap();
function outline({ outlines, corners }, polygon) {
  if (outlines.length === 2 * corners) return outlines;
  return outlines.subarray(2 * corners * polygon, 2 * corners * (polygon + 1));
}
function centersOf({ polygons, positions }) {
  return polygons?.centers ?? positions;
}
function ownerOf({ polygons }, polygon) {
  return polygons ? polygons.owners[polygon] : polygon;
}
var OWNED = /* @__PURE__ */ new WeakMap();
function polygonsOf(lattice, node) {
  if (!lattice.polygons) return [node];
  let owned = OWNED.get(lattice);
  if (!owned) {
    owned = Array.from({ length: lattice.positions.length / 2 }, () => []);
    for (const [polygon, owner] of lattice.polygons.owners.entries()) owned[owner].push(polygon);
    OWNED.set(lattice, owned);
  }
  return owned[node];
}
function extent(lattice) {
  return indexOf(lattice).box;
}
function cellAt(lattice, x, y) {
  const index = indexOf(lattice);
  index.squares ??= fillSquares(lattice, index);
  const centers = centersOf(lattice);
  const square = Math.floor(y - index.box[1]) * index.across + Math.floor(x - index.box[0]);
  for (const polygon of index.squares[square] ?? []) {
    const [dx, dy] = [x - centers[2 * polygon], y - centers[2 * polygon + 1]];
    if (encloses(outline(lattice, polygon), dx, dy)) return ownerOf(lattice, polygon);
  }
  return -1;
}
function nodeTowards(lattice, from, [dx, dy]) {
  const { grid, positions } = lattice;
  if (grid) {
    const [rows, cols] = grid;
    const clamp = (value, size) => Math.max(0, Math.min(size - 1, value));
    if (from === void 0) return (rows >> 1) * cols + (cols >> 1);
    return clamp(Math.floor(from / cols) + dy, rows) * cols + clamp(from % cols + dx, cols);
  }
  const [left, top, width, height] = extent(lattice);
  if (from === void 0) return Math.max(0, cellAt(lattice, left + width / 2, top + height / 2));
  for (let length = 0.51; length < 3; length += 0.25) {
    const [x, y] = positions.subarray(2 * from);
    const node = cellAt(lattice, x + length * dx + 1e-3, y + length * dy + 1e-3);
    if (node >= 0 && node !== from) return node;
  }
  return from;
}
function boundsOf(lattice, polygon) {
  const corners = outline(lattice, polygon);
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (let i = 0; i < corners.length; i++) {
    const value = centersOf(lattice)[2 * polygon + i % 2] + corners[i];
    bounds[i % 2] = Math.min(bounds[i % 2], value);
    bounds[2 + i % 2] = Math.max(bounds[2 + i % 2], value);
  }
  return bounds;
}
function indexOf(lattice) {
  let index = INDEXES.get(lattice);
  if (index) return index;
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let polygon = 0; polygon < centersOf(lattice).length / 2; polygon++) {
    const [x0, y0, x1, y1] = boundsOf(lattice, polygon);
    [left, top] = [Math.min(left, x0), Math.min(top, y0)];
    [right, bottom] = [Math.max(right, x1), Math.max(bottom, y1)];
  }
  index = { box: [left, top, right - left, bottom - top], across: Math.floor(right - left) + 1 };
  INDEXES.set(lattice, index);
  return index;
}
function fillSquares(lattice, { box, across }) {
  const length = across * (Math.floor(box[3]) + 1);
  const squares = Array.from({ length }, () => []);
  for (let polygon = 0; polygon < centersOf(lattice).length / 2; polygon++) {
    const [x0, y0, x1, y1] = boundsOf(lattice, polygon).map((at2, i) => Math.floor(at2 - box[i % 2]));
    for (let y = y0; y <= y1; y++)
      for (let x = x0; x <= x1; x++) squares[y * across + x].push(polygon);
  }
  return squares;
}
function encloses(polygon, x, y) {
  let turns = 0;
  for (let i = 0, j = polygon.length - 2; i < polygon.length; j = i, i += 2) {
    const yi = polygon[i + 1];
    const yj = polygon[j + 1];
    if (yi > y === yj > y) continue;
    if (x < polygon[i] + (y - yi) * (polygon[j] - polygon[i]) / (yj - yi))
      turns += Math.sign(yi - yj);
  }
  return turns !== 0;
}
function isThin(polygon) {
  let [area, perimeter] = [0, 0];
  for (let i = 0, j = polygon.length - 2; i < polygon.length; j = i, i += 2) {
    area += (polygon[j] * polygon[i + 1] - polygon[i] * polygon[j + 1]) / 2;
    perimeter += Math.hypot(polygon[i] - polygon[j], polygon[i + 1] - polygon[j + 1]);
  }
  const reach = Math.hypot(polygon[0] - (polygon.at(-2) ?? 0), polygon[1] - (polygon.at(-1) ?? 0));
  return Math.abs(area) < 3 * perimeter && reach > 0.4 * perimeter;
}
function pointsAlong(path) {
  const points = [];
  for (let i = 2; i < path.length; i += 2) {
    const [dx, dy] = [path[i] - path[i - 2], path[i + 1] - path[i - 1]];
    const steps = Math.ceil(Math.hypot(dx, dy) / 2) || 1;
    for (let k = 0; k <= steps; k++)
      points.push([path[i - 2] + dx * k / steps, path[i - 1] + dy * k / steps]);
  }
  return points;
}
function closest(screen, [x, y], reach) {
  let found = -1;
  let best = Infinity;
  for (let i = 0; i < screen.length; i += 3) {
    const distance = Math.hypot(screen[i] - x, screen[i + 1] - y);
    const score = distance - screen[i + 2];
    if (distance <= reach && score < best) [found, best] = [i / 3, score];
  }
  return found;
}
var SIDES = /* @__PURE__ */ new WeakMap();
function beyondSides(lattice) {
  const { corners } = lattice;
  const centers = centersOf(lattice);
  const beyond = SIDES.get(lattice) ?? new Int32Array(centers.length / 2 * corners).map((_, i) => {
    const polygon = Math.floor(i / corners);
    const points = outline(lattice, polygon);
    const [a, b] = [2 * (i % corners), 2 * ((i + 1) % corners)];
    const [dx, dy] = [points[b] - points[a], points[b + 1] - points[a + 1]];
    if (Math.hypot(dx, dy) < 1e-4) return ownerOf(lattice, polygon);
    const [x, y] = [points[a] + dx / 2, points[a + 1] + dy / 2];
    const step = 5e-3 / Math.hypot(dx, dy);
    const out = encloses(points, x + step * dy, y - step * dx) ? -step : step;
    return cellAt(
      lattice,
      centers[2 * polygon] + x + out * dy,
      centers[2 * polygon + 1] + y - out * dx
    );
  });
  SIDES.set(lattice, beyond);
  return beyond;
}
function scatter(index) {
  const radius = Math.sqrt(index * 0.7548776662 % 1);
  const angle = index * 2.3999632297;
  return [radius * Math.cos(angle), radius * Math.sin(angle)];
}

// js/state/colors.ts
function fromHex(css) {
  const channel = (at2) => Number.parseInt(css.slice(at2, at2 + 2), 16);
  return { rgb: [channel(1), channel(3), channel(5)], css };
}
function fromShares(shares) {
  const byte = (share2) => Math.round(255 * Math.max(0, Math.min(1, share2)));
  return Array.from(
    { length: shares.length / 3 },
    (_, i) => Number.isNaN(shares[3 * i]) ? null : fromRgb([0, 1, 2].map((k) => byte(shares[3 * i + k])))
  );
}
function fromRgb([r, g, b]) {
  return { rgb: [r, g, b], css: `rgb(${r},${g},${b})` };
}
function colorRange(rule, values, fromZero, isWild) {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i])) continue;
    if (values[i] < least) least = values[i];
    if (values[i] > most) most = values[i];
  }
  if (most < least) least = most = 0;
  let [low, high] = [fromZero ? 0 : least, most];
  if (isWild) {
    const others = Float64Array.from(values).filter((value, i) => Number.isFinite(value) && !isWild(i)).sort();
    const inner = [fromZero ? 0 : quantile(others, rule.trim), quantile(others, 1 - rule.trim)];
    const width = inner[1] - inner[0];
    if (width > 0 && rule.squeeze * width < high - low) [low, high] = inner;
  }
  if (high - low <= rule.flat * Math.abs(high)) high = low + (Math.abs(low) || 1);
  return { low, high, clipped: [least < low, most > high] };
}
function quantile(sorted, share2) {
  const rank = share2 * (sorted.length - 1);
  const below = Math.floor(rank);
  return sorted[below] + (rank - below) * (sorted[Math.ceil(rank)] - sorted[below]);
}
var Palette = class {
  missing;
  #categories;
  #rule;
  #ramps = {};
  constructor({ categories, missing, ramps, rule }) {
    this.missing = fromHex(missing);
    this.#categories = categories.map(fromHex);
    this.#rule = rule;
    for (const [name, { colors: table2, fromZero }] of Object.entries(ramps)) {
      const colors = Array.from(
        { length: table2.length / 3 },
        (_, i) => fromRgb(table2.subarray(3 * i, 3 * i + 3))
      );
      this.#ramps[name] = { colors, fromZero };
    }
  }
  cluster(index) {
    return this.#categories[index % this.#categories.length];
  }
  /** The named ramp over `values`. Those that are wild do not set its range. */
  scale(name, values, isWild) {
    const { colors, fromZero } = this.#ramps[name];
    return { colors, ...colorRange(this.#rule, values, fromZero, isWild) };
  }
  /** The scale of images: white at zero if they reach well to both sides of it. */
  imageScale(values, isWild) {
    const scale = this.scale("values", values, isWild);
    const { low, high } = scale;
    if (Math.min(-low, high) <= this.#rule.signed * (high - low)) return scale;
    const reach = Math.max(-low, high);
    return { ...scale, colors: this.#ramps.signed.colors, low: -reach, high: reach };
  }
  /** The colour of each drawn row under `column`, and the scale if it holds numbers. */
  rows(column) {
    if (column.kind === "category") {
      const own = column.colors.map(fromHex);
      return { colors: Array.from(column.codes, (code) => own[code] ?? this.missing), scale: null };
    }
    const scale = { ...this.scale("values", column.values), isDate: column.isDate };
    return { colors: Array.from(column.values, (v) => colorOf(scale, v) ?? this.missing), scale };
  }
};
function share({ low, high }, value) {
  return high > low ? Math.min(1, Math.max(0, (value - low) / (high - low))) : 0.5;
}
function colorOf(scale, value) {
  if (!Number.isFinite(value)) return null;
  const steps = scale.colors.length;
  return scale.colors[Math.min(steps - 1, Math.floor(share(scale, value) * steps))];
}
function endLabels({ low, high, clipped, isDate }) {
  const [from, to] = [low, high].map((end) => Math.abs(end) < 1e-6 * (high - low) ? 0 : end);
  const labels = (isDate ? datePair : pair)(from, to);
  return labels.map((text, end) => (clipped[end] ? "\u2264\u2265"[end] : "") + text);
}

// js/draw/guides.ts
var GRADIENT_STOPS = 32;
function drawAxes(painter, box, names, valueAt) {
  const { ctx, theme } = painter;
  const [right, bottom] = [box.x + box.width, box.y + box.height];
  const [low, high] = [valueAt([box.x, bottom]), valueAt([right, box.y])];
  painter.stroke(theme.line, 1, () => {
    painter.line([box.x, bottom], [right, bottom]);
    if (names.length > 1) painter.line([box.x, box.y], [box.x, bottom]);
  });
  const drawAxis = (axis, length, side) => {
    for (const value of ticks(low[axis], high[axis], length / 45)) {
      const along = length * (value - low[axis]) / (high[axis] - low[axis]);
      if (along + ctx.measureText(number(value)).width / 2 > length + 6) continue;
      painter.stroke(theme.muted, 1, () => painter.line([along, 0], [along, 3 * side]));
      painter.text(number(value), [along, 11 * side], "center");
    }
    painter.text(names[axis], [length / 2, 25 * side], "center", length, theme.ink);
  };
  ctx.save();
  ctx.translate(box.x, bottom);
  drawAxis(0, box.width, 1);
  ctx.rotate(-Math.PI / 2);
  if (names.length > 1) drawAxis(1, box.height, -1);
  ctx.restore();
}
function drawCompass(painter, orbit, names) {
  const origin = [34, painter.height - 34];
  const tips = orbit.turn([1, 0, 0, 0, 1, 0, 0, 0, 1]);
  const taken = [];
  names.forEach((name, axis) => {
    if (!name) return;
    const [x, y] = at(tips, axis);
    const tip = [origin[0] + 22 * x, origin[1] - 22 * y];
    painter.stroke(painter.theme.muted, 1.2, () => painter.line(origin, tip));
    const width = Math.min(painter.ctx.measureText(name).width, painter.width / 2);
    const left = Math.max(4, x > 0.3 ? tip[0] + 4 : tip[0] - (x < -0.3 ? width + 4 : width / 2));
    let level = tip[1] - (x > 0.3 ? 0 : 8 * Math.sign(y || -1));
    while (taken.some((other) => Math.abs(other - level) < 12)) level += 2;
    taken.push(level);
    painter.fill(
      painter.theme.paper,
      () => painter.ctx.rect(left - 1, level - 6, width + 2, 12),
      0.7
    );
    painter.text(name, [left, level], "left", painter.width / 2);
  });
}
function drawKey(painter, box, entries) {
  const widths = entries.map(([name]) => 16 + painter.ctx.measureText(name).width);
  const total = (count2) => widths.slice(0, count2).reduce((sum, width) => sum + width, count2 < entries.length ? 16 : 0);
  let shown = entries.length;
  while (shown > 1 && total(shown) > box.width) shown--;
  let x = box.x + Math.max(0, box.width - total(shown)) / 2;
  const y = box.y + box.height / 2;
  const room = box.width - (shown < entries.length ? 32 : 16);
  entries.slice(0, shown).forEach(([name, color], i) => {
    painter.dot([x + 4, y], 3.5, color);
    painter.text(name, [x + 10, y], "left", room);
    x += Math.min(widths[i], room + 16);
  });
  if (shown < entries.length) painter.text(`+${entries.length - shown}`, [x - 2, y], "left");
}
function drawColorBar(painter, box, scale) {
  const { colors } = scale;
  const ends = endLabels(scale);
  const room = Math.max(...ends.map((text) => painter.ctx.measureText(text).width)) + 5;
  const width = Math.max(8, Math.min(box.width * 0.55, box.width - 2 * room));
  const [left, middle] = [box.x + (box.width - width) / 2, box.y + box.height / 2];
  const gradient = painter.ctx.createLinearGradient(left, 0, left + width, 0);
  for (let stop = 0; stop <= GRADIENT_STOPS; stop++) {
    const share2 = stop / GRADIENT_STOPS;
    gradient.addColorStop(share2, colors[Math.round(share2 * (colors.length - 1))].css);
  }
  painter.ctx.fillStyle = gradient;
  painter.ctx.fillRect(left, middle - 4, width, 8);
  painter.text(ends[0], [left - 4, middle], "right");
  painter.text(ends[1], [left + width + 4, middle], "left");
}

// js/draw/marks.ts
var MOST_CROSSES = 1500;
var MOST_BOLD_TWISTS = 80;
function mostlyDead(snapshot) {
  return snapshot.hits().value.filter((rows) => rows === 0).length > MOST_CROSSES;
}
function traceLine(painter, from, to, crossing2) {
  painter.line(from, crossing2?.[0] ?? to);
  if (crossing2) painter.line(crossing2[1], to);
}
function drawTrust(painter, snapshot, node, size, cut) {
  const { twists } = snapshot.frame;
  for (const [i, rows] of mostlyDead(snapshot) ? [] : snapshot.hits().value.entries()) {
    if (rows === 0)
      painter.bold(painter.theme.ink, Math.min(1.2, size / 3), () => painter.cross(node(i), size));
  }
  const crowding = twists.length / 2 / MOST_BOLD_TWISTS;
  for (let i = 0; i < twists.length; i += 2) {
    const [a, b] = [twists[i], twists[i + 1]];
    const trace = () => traceLine(painter, node(a), node(b), cut?.(a, b));
    if (crowding <= 1) painter.bold(painter.theme.alert, 1.5, trace);
    else painter.stroke(painter.theme.alert, 1, trace, Math.max(0.3, 1 / Math.sqrt(crowding)));
  }
}
function drawNewRows(painter, scores, row) {
  const size = scores.length > 300 ? 1.8 : scores.length > 30 ? 2.8 : 4;
  scores.forEach((score, i) => {
    if (!(score <= 1)) return;
    const [x, y] = row(i);
    painter.stroke(painter.theme.ink, 1.2, () => {
      painter.line([x - size, y], [x, y - size]);
      painter.ctx.lineTo(x + size, y);
      painter.ctx.lineTo(x, y + size);
      painter.ctx.closePath();
    });
    painter.ctx.fillStyle = painter.theme.paper;
    painter.ctx.fill();
  });
  painter.bold(painter.theme.alert, 2, () => {
    for (const [i, score] of scores.entries()) if (score > 1) painter.cross(row(i), 4);
  });
}
function keptIn({ x, y, width, height }, point) {
  const clamp = (value, low, size) => Math.max(low + 6, Math.min(low + size - 6, value));
  return [clamp(point[0], x, width), clamp(point[1], y, height)];
}
function drawTrail(painter, path, cut) {
  for (let i = 1; i < path.length; i++) {
    const trace = () => traceLine(painter, path[i - 1], path[i], cut?.(i - 1, i));
    const age = i / path.length;
    painter.stroke(painter.theme.paper, 2.5 + 2 * age, trace, 0.2 + 0.7 * age);
    painter.stroke(painter.theme.alert, 0.6 + 2 * age, trace, 0.25 + 0.75 * age);
  }
  const head = path.at(-1);
  if (!head) return;
  painter.dot(head, 6.5, painter.theme.paper);
  painter.dot(head, 4.5, painter.theme.alert);
}
function drawArrows(painter, moves, node, cut) {
  for (let i = moves.length - 3; i >= 0; i -= 3) {
    const [start, crossing2] = [node(moves[i]), cut(moves[i], moves[i + 1])];
    const [[x0, y0], [x1, y1]] = [crossing2?.[1] ?? start, node(moves[i + 1])];
    const length = Math.hypot(x1 - x0, y1 - y0) || 1;
    const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
    const from = [x0 + 2 * dx - 2 * dy, y0 + 2 * dy + 2 * dx];
    const to = [x1 - 3 * dx - 2 * dy, y1 - 3 * dy + 2 * dx];
    const width = 0.6 + 1.8 * moves[i + 2] / moves[2];
    painter.bold(painter.theme.ink, width, () => {
      if (crossing2) painter.line(start, crossing2[0]);
      painter.arrow(from, to, 2.5 + width);
    });
  }
}

// js/state/path.ts
var TRAIL_ROWS = 40;
function rowAt({ times }, time) {
  return Math.max(
    0,
    times.findLastIndex((at2) => at2 <= time)
  );
}
function timeOf(sequence, time, apart = 1) {
  const { clock, times, parts } = sequence;
  if (!clock) return null;
  const value = clock.values[rowAt(sequence, time)];
  if (!clock.isDate) return Number.isNaN(value) ? "\u2013" : String(Number(value.toPrecision(14)));
  const last = parts.lastIndexOf(0);
  return date(value, apart * (clock.values[last] - clock.values[0]) / times[last] || Infinity);
}
function trail({ sequence }, time) {
  if (!sequence || time === null) return [];
  const last = rowAt(sequence, time);
  const first = Math.max(last - TRAIL_ROWS + 1, sequence.parts.indexOf(sequence.parts[last]));
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}

// js/state/summaries.ts
var GREYS = ["#59616e", "#c3c9d2", "#7f8896"];
function summarize(column, winners, nodes) {
  if (column.kind === "category") {
    const width = column.categories.length + 1;
    const counts = new Float64Array(nodes * width);
    winners.forEach((node, row) => {
      if (node >= 0) counts[node * width + (column.codes[row] + width) % width]++;
    });
    return counts;
  }
  const sums = new Float64Array(nodes);
  const seen = new Float64Array(nodes);
  winners.forEach((node, row) => {
    if (node < 0 || Number.isNaN(column.values[row])) return;
    sums[node] += column.values[row];
    seen[node]++;
  });
  return Float64Array.from(sums, (sum, node) => sum / seen[node]);
}
var CategoryCounts = class _CategoryCounts {
  /** The column's name. */
  name;
  names;
  colors;
  #counts;
  constructor({ name, categories, colors }, counts, missing) {
    this.colors = [...colors, missing].map(fromHex);
    this.name = name;
    this.names = [...categories, "missing"];
    this.#counts = counts;
  }
  on(node) {
    return this.#counts.subarray(node * this.names.length, (node + 1) * this.names.length);
  }
  /** The position of a node's commonest category, the first on a tie; −1 without rows. */
  commonest(node) {
    const counts = this.on(node);
    const most = Math.max(...counts);
    return most > 0 ? counts.indexOf(most) : -1;
  }
  /** The nodes on which a category is the commonest; if those miss most of it, all that hold any. */
  nodesOf(position) {
    const all = Array.from({ length: this.#counts.length / this.names.length }, (_, node) => node);
    const holding = all.filter((node) => this.on(node)[position] > 0);
    const won = holding.filter((node) => this.commonest(node) === position);
    return 2 * this.over(won)[position] >= this.over(holding)[position] ? won : holding;
  }
  /** The same counts in greys, for when the colours on screen mean something else. */
  inGrey() {
    const categories = this.names.slice(0, -1);
    const colors = categories.map((_, i) => GREYS[i % GREYS.length]);
    const column = { name: this.name, categories, colors };
    return new _CategoryCounts(column, this.#counts, this.colors[categories.length].css);
  }
  over(nodes) {
    return this.names.map((_, i) => nodes.reduce((sum, node) => sum + this.on(node)[i], 0));
  }
};

// js/state/snapshot.ts
var Snapshot = class {
  run;
  data;
  nodes;
  frame;
  positions;
  umatrix;
  step;
  /** Whether the run has ended, and whether its last frame is the one shown. */
  ended;
  final;
  last;
  #session;
  constructor(session, data, { run, frames }) {
    const { store, timeline } = session;
    const [before, after, share2] = between(frames, timeline.epoch);
    this.#session = session;
    this.last = frames[frames.length - 1];
    this.run = run;
    this.data = data;
    this.nodes = run.lattice.positions.length / 2;
    this.frame = share2 <= 0.5 ? before : after;
    this.step = run.pinned ? null : store.step;
    this.ended = run.pinned || store.status?.state === "done";
    this.final = this.ended && this.frame === this.last && !this.step;
    this.umatrix = blend(before.umatrix, after.umatrix, share2);
    this.positions = this.step ? blend(this.step.before, this.step.after, session.stepProgress) : blend(before.positions, after.positions, share2);
  }
  /** A question about the epoch shown. */
  question(kind, more = {}) {
    return { run: this.run.id, pinned: this.run.pinned, epoch: this.frame.epoch, ...more, kind };
  }
  /** Its answer. It is only asked for while the timeline rests. */
  ask(kind, more = {}) {
    return this.#session.questions.ask(this.question(kind, more), !this.#session.timeline.playing);
  }
  column(name) {
    return this.#session.questions.ask(this.question("column", { name, epoch: void 0 }));
  }
  summary(column) {
    const name = column === this.data.labels ? null : column.name;
    return this.#overAllRows(
      () => this.ask("summary", { name }),
      () => summarize(column, this.frame.winners, this.nodes)
    );
  }
  mix(column) {
    const { value, note } = this.summary(column);
    return {
      value: new CategoryCounts(column, value, this.#session.store.setup?.palette.missing ?? ""),
      note
    };
  }
  /** A test for values of wild nodes, among `width` values to a node; undefined if none is wild. */
  wild(width = 1) {
    const wild = new Set(this.frame.wild);
    return wild.size ? (index) => wild.has(Math.floor(index / width)) : void 0;
  }
  /** Each node's rows. An early epoch of a large fit knows a sample's, until Python has counted. */
  hits() {
    const { sample, hits: hits2 } = this.frame;
    const all = sample ? this.ask("hits") : hits2;
    return all ? { value: all, note: "" } : { value: hits2, note: `in a sample of ${whole(sample ?? 0)}` };
  }
  errors() {
    return this.#overAllRows(
      () => this.ask("errors"),
      () => this.frame.errors
    );
  }
  prototypes() {
    const own = this.frame.prototypes ?? (this.data.isSparse ? null : this.ask("prototypes"));
    if (own) return { value: own, note: "" };
    const final = this.ended ? this.last.prototypes : null;
    return final && { value: final, note: "final map" };
  }
  #overAllRows(exact, drawn) {
    const sampled = this.data.drawn < this.data.rows;
    const value = sampled && this.data.exact ? exact() : null;
    return value ? { value, note: "" } : { value: drawn(), note: sampled ? "drawn rows only" : "" };
  }
};
function blend(from, to, share2) {
  return share2 === 0 ? from : from.map((value, i) => value + share2 * (to[i] - value));
}

// js/state/top-features.ts
function topFeatures({ data, final, run }, session, layer) {
  if (!data.isSparse || !final) return null;
  const about = { run: run.id, pinned: run.pinned, name: "top_features", options: null };
  const question2 = { kind: "layer", ...about };
  const isLayerDue = Object.hasOwn(COMPUTED_LAYERS, session.link.get("layer")) && !layer.computed;
  return session.questions.ask(question2, !isLayerDue)?.topFeatures ?? null;
}

// js/state/render-state.ts
var RenderStates = class {
  current = null;
  pinned = null;
  #revision = -1;
  #palette;
  #rows = /* @__PURE__ */ new WeakMap();
  update(session) {
    if (this.#revision === session.revision) return;
    this.#revision = session.revision;
    const { setup, data, current, pinned, overlay } = session.store;
    if (!setup || !data) return;
    this.#palette ??= new Palette(setup.palette);
    const palette = this.#palette;
    const parts = [current, pinned].map((recording) => {
      if (!recording?.frames.length) return null;
      const snapshot = new Snapshot(session, data, recording);
      return { snapshot, layer: layerOf(snapshot, session) };
    });
    [this.current, this.pinned] = parts.map((part) => {
      if (!part) return null;
      const { snapshot, layer } = part;
      const isDistance = ["umatrix", "errors"].includes(layer.scalar?.scale ?? "");
      const isApart = isDistance && current && pinned && !sameUnits(current.run, pinned.run);
      if (isApart) layer.note = [layer.note, "own units and scale"].filter(Boolean).join(", ");
      const alike = isApart ? [part] : parts.filter((other) => other?.layer.caption === layer.caption);
      const scale = commonScale(
        palette,
        alike.filter((other) => other !== null)
      );
      const relief = layer.scalar?.values ?? snapshot.umatrix;
      const reliefScale = scale ?? palette.scale("umatrix", relief, snapshot.wild());
      const column = layer.column ?? data.labels;
      if (column && !this.#rows.has(column)) this.#rows.set(column, palette.rows(column));
      const own = layer.column || layer.mix ? null : this.#ownColors(data, palette);
      const labels = data.labels?.kind === "category" ? snapshot.mix(data.labels).value : null;
      return {
        snapshot,
        layer,
        palette,
        scale,
        colors: nodeColors(snapshot.nodes, layer, scale, palette),
        heights: new Float32Array(snapshot.nodes).map((_, i) => share(reliefScale, relief[i]) || 0),
        column: own ? null : column,
        rows: own ?? (column && this.#rows.get(column)) ?? null,
        // One colour has one meaning: the labels give theirs up while the rows show something else.
        mix: layer.mix ?? (layer.column ? labels?.inGrey() : labels) ?? null,
        overlay: overlay?.run === snapshot.run.id ? overlay : null,
        top: topFeatures(snapshot, session, layer)
      };
    });
  }
  #ownColors({ ownColors: ownColors2 }, { missing }) {
    if (!ownColors2) return null;
    const known = this.#rows.get(ownColors2);
    const rows = known ?? {
      colors: fromShares(ownColors2).map((one) => one ?? missing),
      scale: null
    };
    this.#rows.set(ownColors2, rows);
    return rows;
  }
};
function highlightOf({ snapshot }, { hover, lassoed, link }) {
  const nodes = snapshot.run.pinned ? [] : lassoed ?? link.get("selected_nodes");
  const selected = nodes.length ? new Uint8Array(snapshot.nodes) : null;
  if (selected) for (const node of nodes) selected[node] = 1;
  const here = hover?.pinned === snapshot.run.pinned && hover.node < snapshot.nodes;
  return { hover: here ? hover.node : -1, selected };
}
function nodesWhere(count2, test) {
  return Array.from({ length: count2 }, (_, node) => node).filter(test);
}
function commonScale(palette, parts) {
  const [first, second = first] = parts.map(({ snapshot, layer: { scalar: scalar2 } }) => {
    const wild = scalar2?.scale === "counts" ? void 0 : snapshot.wild();
    return scalar2 && palette.scale(scalar2.scale, scalar2.range ?? scalar2.values, wild);
  });
  if (!first || !second) return null;
  return {
    colors: first.colors,
    isDate: parts[0].layer.scalar?.isDate,
    low: Math.min(first.low, second.low),
    high: Math.max(first.high, second.high),
    clipped: [first.clipped[0] || second.clipped[0], first.clipped[1] || second.clipped[1]]
  };
}
function nodeColors(nodes, layer, scale, palette) {
  const { scalar: scalar2, clusters: clusters2, mix, levels, column } = layer;
  if (layer.rgb) return fromShares(layer.rgb);
  const ofLevel = levels && column?.kind === "category" ? column.colors.map(fromHex) : [];
  return Array.from({ length: nodes }, (_, node) => {
    if (scalar2 && scale) return colorOf(scale, scalar2.values[node]);
    if (clusters2) return palette.cluster(clusters2.groups[node]);
    if (levels) return ofLevel[levels[node]] ?? null;
    return mix?.colors[mix.commonest(node)] ?? null;
  });
}

// js/panels/legend.ts
var Legend = class {
  el = h("div.sw-legend");
  #changed = changeDetector();
  #session;
  #state;
  constructor(session) {
    this.#session = session;
  }
  paint(state) {
    this.#state = state;
    const { column, overlay, snapshot } = state;
    if (!this.#changed(
      state.layer.clusters ?? (state.layer.levels ? state.layer.caption : column),
      overlay,
      overlay && snapshot.final,
      snapshot.data
    ))
      return;
    const note = (text) => h("span.sw-muted", {}, text);
    const entries = this.#entries(state);
    const { rows, drawn } = snapshot.data;
    if (drawn < rows) entries.push(note(`${whole(drawn)} of ${count(rows, "row")} drawn`));
    if (overlay) {
      entries.push(h("span", {}, `\u25C7 ${count(overlay.rows, "new row")}`));
      entries.push(h("span.sw-alert", {}, `\xD7 ${whole(overlay.anomalies)} unusual`));
      if (!snapshot.final) entries.push(note("on the final map"));
    }
    this.el.replaceChildren(...entries);
  }
  #entries({ column, palette, rows }) {
    if (!column) return rows ? [h("span.sw-muted", {}, "rows in their own colours")] : [];
    if (rows?.scale) return [keyOfScale(column.name, rows.scale)];
    if (column.kind !== "category") return [];
    const names = column.missing ? [...column.categories, "missing"] : column.categories;
    return names.map((name, position) => {
      const color = column.colors[position] ?? palette.missing.css;
      const content = h("span", {}, swatch(color), name);
      const help = `${name}: select its nodes`;
      return button("legend", content, help, (event) => this.#select(position, event.shiftKey));
    });
  }
  #select(position, extend) {
    const { mix, snapshot, layer } = this.#state ?? {};
    if (!snapshot || snapshot.run.pinned) return;
    const groups = layer?.clusters?.groups ?? layer?.levels;
    const nodes = groups ? nodesWhere(snapshot.nodes, (node) => groups[node] === position) : mix?.nodesOf(position) ?? [];
    if (nodes.length) this.#session[layer?.clusters ? "selectCluster" : "select"](nodes, extend);
  }
};
function keyOfRows(session, state) {
  const legend = new Legend(session);
  legend.paint(state);
  return legend.el;
}
function keyOfScale(name, scale) {
  const [low, high] = endLabels(scale);
  const ramp = swatch(`linear-gradient(90deg, ${scale.colors.map(({ css }) => css).join()})`);
  ramp.classList.add("sw-ramp");
  return h("span", {}, `${name} `, h("span.sw-scale", {}, `${low} `, ramp, high));
}

// js/panels/gestures.ts
var CLICK_SLACK = 4;
var ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1]
};
function listen(canvas, on) {
  listenToPointer(canvas, on);
  canvas.addEventListener("blur", () => on.hover(null));
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !press(event, on)) return;
    event.preventDefault();
    event.stopPropagation();
  });
  const { orbit } = on;
  if (!orbit) return;
  canvas.addEventListener("dblclick", () => {
    orbit.reset();
    on.turned();
  });
  const zoom = (event) => {
    if (!event.ctrlKey && !canvas.matches(":focus")) return;
    event.preventDefault();
    orbit.magnify(Math.exp(-event.deltaY / 500));
    on.turned();
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
}
function listenToPointer(canvas, on) {
  let drag = null;
  const where = (event) => [event.offsetX, event.offsetY];
  const extend = (event) => event.shiftKey || event.ctrlKey || event.metaKey;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    event.preventDefault();
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    drag = { path: where(event), lasso: on.lassoing(event), moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = where(event);
    if (!drag) return on.hover([x, y]);
    const [lastX, lastY] = drag.path.slice(-2);
    if (Math.hypot(x - lastX, y - lastY) < CLICK_SLACK && (drag.lasso || !drag.moved)) return;
    drag.moved = true;
    drag.path.push(x, y);
    on.hover(null);
    if (drag.lasso) return on.lasso(drag.path, false, extend(event));
    on.orbit?.drag(x - lastX, y - lastY);
    on.turned();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) on.click(where(event), extend(event));
    else if (drag?.lasso) on.lasso(drag.path, true, extend(event));
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => {
    if (drag?.lasso) on.lasso([], true, true);
    drag = null;
  });
  canvas.addEventListener("pointerleave", () => on.hover(null));
}
function press({ key, shiftKey }, on) {
  const { orbit } = on;
  const arrow = ARROWS[key];
  if (key === "Enter" && !shiftKey || key === " ") on.choose(key === " ");
  else if (arrow && (!orbit || shiftKey)) on.walk(...arrow);
  else if (!orbit) return false;
  else {
    if (arrow) orbit.drag(15 * arrow[0], 15 * arrow[1]);
    else if (key === "+" || key === "=") orbit.magnify(1.2);
    else if (key === "-") orbit.magnify(1 / 1.2);
    else if (key === "0") orbit.reset();
    else return false;
    on.turned();
  }
  return true;
}

// js/panels/tooltip.ts
var LINE_HEIGHT = 18;
var mostColumns = (width) => width < 400 ? 6 : 12;
var Tooltip = class {
  el = h("div.sw-tooltip", { role: "status", hidden: "" });
  hide() {
    this.el.hidden = true;
  }
  /** Show `node` beside `[x, y]`, within a panel of the given size. `column` may be −1. */
  show(state, node, column, [x, y], [width, height]) {
    const { el } = this;
    el.dataset.node = String(node);
    const facts = [...lines(state, node, column < 0), ...topLines(state, node)];
    const room = Math.min(mostColumns(width), Math.floor(height / LINE_HEIGHT) - facts.length - 2);
    el.replaceChildren(...facts, ...prototypeLines(state, node, column, room));
    el.hidden = false;
    const beside = (at2, size, room2) => Math.max(0, at2 + 16 + size <= room2 ? at2 + 16 : at2 - 16 - size);
    el.style.left = `${this.#outside(width, height) ?? beside(x, el.offsetWidth, width)}px`;
    el.style.top = `${beside(y, el.offsetHeight, height)}px`;
  }
  /** A tooltip that would hide much of its panel goes beside the panel, if the view has room. */
  #outside(width, height) {
    const { el } = this;
    if (el.offsetWidth * el.offsetHeight < 0.25 * width * height) return;
    const panel = el.parentElement?.getBoundingClientRect();
    const view = el.closest(".somwidget")?.getBoundingClientRect();
    if (!panel || !view) return;
    if (panel.left - view.left > el.offsetWidth + 4) return -el.offsetWidth - 4;
    return view.right - panel.right > el.offsetWidth + 4 ? width + 4 : void 0;
  }
};
function lines({ snapshot, layer, mix, scale }, node, withLayer) {
  const { run, step } = snapshot;
  const line = (...parts) => h("div", {}, ...parts);
  const cols = run.lattice.grid?.[1];
  const place = cols ? ` (row ${Math.floor(node / cols)}, col ${node % cols})` : "";
  const found = [line(h("b", {}, `Node ${node}`), place)];
  const said = describe(layer, node, scale);
  if (said && withLayer) found.push(line(said));
  if (step) return [...found, line(`moved by ${number(step.moves[node])}`)];
  const counts = Array.from(mix?.on(node) ?? []);
  const counted = counts.reduce((sum, rows) => sum + rows, 0);
  const { value: hits2, note } = snapshot.hits();
  const drawn = mix && counted !== hits2[node] && `${whole(counted)} drawn`;
  found.push(
    line([`${count(hits2[node], "row")} ${note}`.trim(), drawn].filter(Boolean).join(", "))
  );
  const ranked = [...counts.entries()].filter(([, rows]) => rows).sort((a, b) => b[1] - a[1]);
  for (const [position, rows] of mix ? ranked.slice(0, 3) : []) {
    const color = mix?.colors[position].css ?? "";
    found.push(line(swatch(color), `${mix?.names[position]}: ${whole(rows)}`));
  }
  const arrows = layer.arrows ?? [];
  for (let i = 0; i < arrows.length; i += 3) {
    if (arrows[i] === node)
      found.push(line(`\u2192 node ${arrows[i + 1]}: ${count(arrows[i + 2], "time")}`));
  }
  return found;
}
function topLines({ top }, node) {
  const listed = (title, texts = []) => texts.some(Boolean) ? [h("div", {}, title), ...texts.map((text) => h("div.sw-muted", {}, text))] : [];
  const names = top?.names[node] ?? [];
  const halves = [names.slice(0, 3), names.slice(3)].filter((half) => half.length);
  return [
    ...listed(
      "top features:",
      halves.map((half) => half.join(", "))
    ),
    ...listed("nearest rows:", top?.exemplars?.[node])
  ];
}
function prototypeLines({ snapshot, layer }, node, column, room) {
  const { run, frame, step } = snapshot;
  const prototypes = column < 0 ? run.ownUnits && frame.prototypes : layer.planes;
  const columns = column < 0 ? run.columns : [run.columns[column]];
  if (!prototypes || step || column < 0 && columns.length > room) return [];
  const values = prototypes.subarray(node * run.features.length);
  return [
    h("div", {}, run.ownUnits ? "prototype:" : "prototype, without units:"),
    ...columns.map((one) => h("div.sw-muted", {}, describeValue(run, one, values)))
  ];
}

// js/panels/node-panel.ts
var KEYS = "Enter selects a node, Space adds it, Escape clears the selection.";
var NodePanel = class extends Panel {
  canvas = h("canvas.sw-canvas", { tabindex: 0, role: "application" });
  pinned;
  /** Where `draw` put each node: x, y, and how far in front it is. */
  screen = new Float32Array();
  lassoTool = false;
  #orbit;
  #tooltip = new Tooltip();
  #pointer = null;
  #lasso = null;
  #changed = changeDetector();
  constructor(context, { name, title, pinned = false, orbit }) {
    super(context, pinned ? `pinned-${name}` : name, title);
    this.pinned = pinned;
    this.#orbit = orbit ?? null;
    const arrows = orbit ? "Arrows turn, + and \u2212 zoom, Shift and arrows move" : "Arrows move";
    this.canvas.setAttribute("aria-label", `${title}. ${arrows} between nodes. ${KEYS}`);
    this.body.append(this.canvas, this.#tooltip.el);
    this.addSwitch(
      "enlarge",
      icon("enlarge"),
      "Enlarge this panel",
      (on) => this.el.classList.toggle("sw-large", on)
    );
    this.#listen();
  }
  get state() {
    return this.context.states[this.pinned ? "pinned" : "current"];
  }
  /** The position of the trained column that is drawn at `point`, or −1. */
  columnAt(_point) {
    return -1;
  }
  nodesIn(polygon) {
    const { screen } = this;
    return nodesWhere(screen.length / 3, (node) => encloses(polygon, ...at(screen, node)));
  }
  choose(node, extend) {
    if (!this.pinned) this.context.session.select(node < 0 ? [] : [node], extend);
  }
  paint() {
    const { session, theme } = this.context;
    const { state, width, height } = this;
    const inputs = [
      state,
      session.hover,
      session.lassoed,
      this.#pointer === null,
      this.#orbit?.key,
      pixelRatio()
    ];
    if (!width || !height || !this.#changed(...inputs, theme, width, height)) return;
    const painter = new Painter(this.canvas, width, height, theme);
    const highlight = state && highlightOf(state, session);
    if (state && highlight) this.draw(painter, state, highlight);
    else this.screen = new Float32Array();
    if (state && highlight && highlight.hover >= 0 && this.#pointer) {
      const place = this.#pointer === "keyboard" ? at(this.screen, highlight.hover) : this.#pointer;
      this.#tooltip.show(state, highlight.hover, this.columnAt(place), place, [width, height]);
    } else this.#tooltip.hide();
    const lasso = this.#lasso;
    if (!lasso) return;
    painter.bold(theme.accent, 1.5, () => {
      for (let i = 0; i < lasso.length; i += 2) painter.ctx.lineTo(lasso[i], lasso[i + 1]);
      painter.ctx.closePath();
    });
  }
  #listen() {
    const { session } = this.context;
    const nodeAt = (point2) => this.screen.length ? this.nodeAt(point2) : -1;
    const point = (node) => session.point(node < 0 ? null : { node, pinned: this.pinned });
    listen(this.canvas, {
      orbit: this.#orbit,
      lassoing: (event) => !this.pinned && (!this.#orbit || this.lassoTool || event.shiftKey),
      hover: (place) => {
        this.#pointer = place;
        point(place ? nodeAt(place) : -1);
      },
      click: (place, extend) => this.choose(nodeAt(place), extend),
      lasso: (polygon, finished, extend) => {
        const kept = extend ? session.link.get("selected_nodes") : [];
        const found = isThin(polygon) ? pointsAlong(polygon).map(nodeAt).filter((node) => node >= 0) : this.nodesIn(polygon);
        const nodes = [.../* @__PURE__ */ new Set([...kept, ...found])];
        this.#lasso = finished ? null : polygon;
        session.lassoed = finished ? null : nodes;
        if (finished && found.length) session.select(nodes);
        session.repaint();
      },
      walk: (right, down) => {
        if (!this.state) return;
        const from = this.#pointer ? session.hover?.node : void 0;
        this.#pointer = "keyboard";
        point(nodeTowards(this.state.snapshot.run.lattice, from, [right, down]));
      },
      choose: (extend) => session.hover && this.choose(session.hover.node, extend),
      turned: () => session.repaint()
    });
  }
};

// js/panels/grid.ts
var MOST_POINTS = 5e3;
var MOST_NODE_DOTS = 1600;
var GridPanel = class extends NodePanel {
  #orbit;
  #legend;
  /** The rows hardly ever change, so they are drawn once and copied. */
  #backdrop = h("canvas");
  #backdropChanged = changeDetector();
  #rows = new Float32Array();
  #view = { scale: 1, x: 0, y: 0 };
  /** Panels given the same `orbit` turn together. */
  constructor(context, orbit, pinned = false) {
    super(context, { name: "grid", title: "Grid", pinned, orbit });
    this.#orbit = orbit;
    this.#legend = new Legend(context.session);
    this.foot.append(this.#legend.el);
    if (pinned) return;
    const help = "Drag to select nodes instead of turning the view (or hold Shift)";
    this.addSwitch("lasso", icon("lasso"), help, (on) => {
      this.lassoTool = on;
    });
  }
  nodeAt(point) {
    const node = closest(this.screen, point, 12);
    return node >= 0 ? node : this.state?.snapshot.frame.winners[closest(this.#rows, point, 6)] ?? -1;
  }
  draw(painter, state, highlight) {
    const { snapshot, overlay } = state;
    const { link } = this.context.session;
    const box = { x: 36, y: 6, width: painter.width - 44, height: painter.height - 40 };
    setText(this.title, this.#title());
    this.#legend.paint(state);
    const { theme, width, height } = painter;
    const { points, axes } = snapshot.run;
    if (this.#backdropChanged(
      points,
      axes.join(),
      state.rows,
      this.#orbit.key,
      theme,
      width,
      height,
      painter.ratio
    )) {
      this.#fit(snapshot.run, box);
      this.#drawBackdrop(new Painter(this.#backdrop, width, height, theme), state, box);
    }
    this.screen = this.#project(snapshot.positions);
    const node = (index) => at(this.screen, index);
    painter.ctx.drawImage(this.#backdrop, 0, 0, width, height);
    painter.ctx.save();
    if (this.#orbit.flat) {
      painter.ctx.beginPath();
      painter.ctx.rect(box.x + 1, 0, width, box.y + box.height - 1);
      painter.ctx.clip();
    }
    if (highlight.selected || snapshot.step)
      painter.fill(theme.paper, () => painter.ctx.rect(0, 0, width, height), 0.7);
    const { winners } = snapshot.frame;
    if (highlight.selected)
      this.#drawRows(painter, state, (row) => highlight.selected?.[winners[row]] === 1, 1);
    this.#drawLattice(painter, state, highlight);
    if (link.get("trust") && !snapshot.step) drawTrust(painter, snapshot, node, 2.5);
    if (overlay) {
      const places = this.#project(overlay.points);
      drawNewRows(painter, overlay.scores, (row) => keptIn(box, at(places, row)));
    }
    const path = trail(snapshot.data, link.get("time")).filter((row) => winners[row] >= 0);
    drawTrail(
      painter,
      path.map((row) => at(this.#rows, row))
    );
    if (snapshot.step) this.#drawStep(painter, snapshot.step);
    if (highlight.hover >= 0) this.#drawHover(painter, state, highlight.hover);
    painter.ctx.restore();
    if (!this.#orbit.flat) drawCompass(painter, this.#orbit, snapshot.run.axes);
  }
  /** Beside another run, the settings in which this one differs. */
  #title() {
    const { current, pinned } = this.context.session.store;
    if (!pinned || !current) return "Grid";
    const { settings } = (this.pinned ? pinned : current).run;
    const changes = differences(current.run, pinned.run);
    const listed = changes.map((name) => `${name} ${settings[name]}`).join(", ");
    return (this.pinned ? "Pinned" : "Current") + (listed && `: ${listed}`);
  }
  /** Fill `box` with the rows, on one scale for both directions. */
  #fit({ points, bounds }, box) {
    const turned = this.#orbit.turn(within(points, bounds));
    const [[left, right], [low, high]] = [0, 1].map((axis) => {
      const values = turned.filter((_, i) => i % 3 === axis);
      return [Math.min(...values), Math.max(...values)];
    });
    const fitting = Math.min(box.width / (right - left), box.height / (high - low));
    const scale = 0.94 * this.#orbit.zoom * (Number.isFinite(fitting) ? fitting : 50);
    const x = box.x + (box.width - scale * (left + right)) / 2;
    this.#view = { scale, x, y: box.y + (box.height + scale * (low + high)) / 2 };
    this.#rows = this.#project(points);
  }
  #project(points) {
    const { scale, x, y } = this.#view;
    const screen = this.#orbit.turn(points);
    for (let i = 0; i < screen.length; i += 3) {
      screen[i] = x + scale * screen[i];
      screen[i + 1] = y - scale * screen[i + 1];
      screen[i + 2] *= scale / 100;
    }
    return screen;
  }
  #drawBackdrop(painter, state, box) {
    this.#drawRows(painter, state, () => true, this.#rows.length > 6e3 ? 0.45 : 0.75);
    if (!this.#orbit.flat) return;
    painter.ctx.clearRect(0, 0, box.x, painter.height);
    painter.ctx.clearRect(0, box.y + box.height, painter.width, painter.height);
    const { scale, x, y } = this.#view;
    drawAxes(painter, box, state.snapshot.run.axes, ([px, py]) => [
      (px - x) / scale,
      (y - py) / scale
    ]);
  }
  #drawRows(painter, { rows }, shown, alpha) {
    const count2 = this.#rows.length / 3;
    const radius = (count2 > 2e3 ? 1.3 : count2 > 600 ? 1.8 : 2.5) * Math.sqrt(painter.height / 300);
    for (let row = 0; row < count2; row += Math.ceil(count2 / MOST_POINTS)) {
      if (shown(row))
        painter.dot(
          at(this.#rows, row),
          radius,
          rows?.colors[row].css ?? painter.theme.point,
          alpha
        );
    }
  }
  #drawLattice(painter, { snapshot }, { selected }) {
    const { screen } = this;
    const { ctx, theme } = painter;
    const { edges } = snapshot.run.lattice;
    const dense = snapshot.nodes > MOST_NODE_DOTS;
    const trace = () => {
      for (let i = 0; i < edges.length; i += 2) {
        ctx.moveTo(screen[3 * edges[i]], screen[3 * edges[i] + 1]);
        ctx.lineTo(screen[3 * edges[i + 1]], screen[3 * edges[i + 1] + 1]);
      }
    };
    ctx.lineCap = "butt";
    const fineness = painter.isPicture ? 1.5 : painter.ratio;
    const strength = Math.min(0.6, 9 / Math.sqrt(snapshot.nodes)) * Math.sqrt(fineness);
    painter.stroke(theme.ink, 1 / fineness, trace, strength);
    ctx.lineCap = "round";
    const radius = Math.max(1, Math.min(4, painter.height / 16 / Math.sqrt(snapshot.nodes)));
    for (let node = 0; node < snapshot.nodes; node++) {
      const place = at(screen, node);
      if (selected?.[node]) painter.dot(place, radius + (dense ? 0 : 1.3), theme.ink);
      else if (radius > 1.5) {
        painter.dot(place, radius + 0.6, theme.ink);
        painter.dot(place, radius - 0.4, theme.paper);
      }
    }
  }
  #drawHover(painter, state, node) {
    const { winners } = state.snapshot.frame;
    const center = at(this.screen, node);
    const rows = [...winners.keys()].filter((row) => winners[row] === node).slice(0, 500);
    const spokes = () => {
      for (const row of rows) painter.line(center, at(this.#rows, row));
    };
    painter.stroke(painter.theme.ink, 1, spokes, 0.6);
    for (const row of rows) {
      painter.dot(at(this.#rows, row), 4.2, painter.theme.ink);
      painter.dot(at(this.#rows, row), 3, state.rows?.colors[row].css ?? painter.theme.point);
    }
    painter.bold(painter.theme.alert, 2, () => painter.circle(center, 7));
  }
  /** The row, its winner, and an arrow along each node's move. */
  #drawStep(painter, step) {
    const before = this.#project(step.before);
    const row = at(this.#project(step.point), 0);
    painter.stroke(painter.theme.accent, step.moves.length > 50 ? 0.8 : 1.5, () => {
      for (let node = 0; node < step.moves.length; node++) {
        const [from, to] = [at(before, node), at(this.screen, node)];
        if (Math.hypot(to[0] - from[0], to[1] - from[1]) > 3) painter.arrow(from, to, 5);
      }
    });
    painter.ctx.setLineDash([3, 4]);
    painter.stroke(painter.theme.alert, 1.2, () => painter.line(at(this.screen, step.winner), row));
    painter.ctx.setLineDash([]);
    painter.bold(painter.theme.alert, 2, () => painter.circle(at(this.screen, step.winner), 8));
    drawTrail(painter, [row]);
  }
};

// js/draw/crossings.ts
function crossing(lattice, a, b) {
  const { wrap, positions } = lattice;
  if (!wrap) return null;
  if ("points" in wrap) {
    const [p, q] = [a, b].map((node) => wrap.points.subarray(3 * node, 3 * node + 3));
    const [x, z] = [0, 2].map((k) => p[k] * Math.abs(q[1]) + q[k] * Math.abs(p[1]));
    if (p[1] < 0 === q[1] < 0 || x >= 0) return null;
    const scale = Math.SQRT2 * wrap.radius / Math.hypot(x, z);
    const across = 2 * (p[1] < 0 ? x : -x) * scale;
    return [
      [across, -z * scale],
      [-across, -z * scale]
    ];
  }
  const [start, end] = [a, b].map((node) => positions.subarray(2 * node, 2 * node + 2));
  const direct = [0, 1].map((k) => end[k] - start[k]);
  const way = direct.map(
    (length, k) => Math.abs(length) > 0.5001 * wrap.period[k] ? length - Math.sign(length) * wrap.period[k] : length
  );
  if (way.every((length, k) => length === direct[k])) return null;
  return [toEdge(lattice, start, way), toEdge(lattice, end, [-way[0], -way[1]])];
}
function toEdge(lattice, from, way) {
  const box = extent(lattice);
  const room = (k) => Math.abs(box[k] + (way[k] > 0 ? box[k + 2] : 0) - from[k]);
  const share2 = Math.min(1, ...[0, 1].map((k) => room(k) / Math.abs(way[k])));
  return [from[0] + share2 * way[0], from[1] + share2 * way[1]];
}

// js/draw/cells.ts
var SMALL_CELL = 9;
var LARGEST_CELL = 110;
var RASTERS = /* @__PURE__ */ new WeakMap();
var Cells = class {
  lattice;
  /** Pixels from one node to the next. */
  size;
  /** The part of the box that the cells fill. */
  box;
  #origin;
  constructor(lattice, box) {
    const [left, top, across, down] = extent(lattice);
    this.lattice = lattice;
    this.size = Math.max(1e-4, Math.min(box.width / across, box.height / down, LARGEST_CELL));
    const [width, height] = [across * this.size, down * this.size];
    const [x, y] = [box.x + (box.width - width) / 2, box.y + (box.height - height) / 2];
    this.box = { x, y, width, height };
    this.#origin = [x - left * this.size, y - top * this.size];
  }
  center(node, [dx, dy] = [0, 0]) {
    const { positions } = this.lattice;
    return [
      this.#origin[0] + (positions[2 * node] + dx) * this.size,
      this.#origin[1] + (positions[2 * node + 1] + dy) * this.size
    ];
  }
  /** Where the line between two nodes leaves a sphere's or a torus's flat map, if it does. */
  crossing(a, b) {
    const [left, top] = this.#origin;
    const ends = crossing(this.lattice, a, b);
    return ends && ends.map(([x, y]) => [left + x * this.size, top + y * this.size]);
  }
  nodeAt([x, y]) {
    const [left, top] = this.#origin;
    return cellAt(this.lattice, (x - left) / this.size, (y - top) / this.size);
  }
  trace(painter, node, scale = 1) {
    for (const polygon of polygonsOf(this.lattice, node)) {
      painter.ctx.moveTo(...this.#corner(polygon, 0, scale));
      for (let i = 1; i < this.lattice.corners; i++)
        painter.ctx.lineTo(...this.#corner(polygon, i, scale));
      painter.ctx.closePath();
    }
  }
  /** Fill every cell, those outside `selected` faintly. */
  paint(painter, colors, selected) {
    const empty = fromHex(painter.theme.empty);
    const alpha = (node) => selected && !selected[node] ? 0.5 : 1;
    if (this.size >= SMALL_CELL) {
      const inset = 1 - 0.6 / this.size;
      colors.forEach((color, node) => {
        painter.fill((color ?? empty).css, () => this.trace(painter, node, inset), alpha(node));
      });
      return;
    }
    const { nodes, canvas } = this.#raster(painter.ratio);
    const image = new ImageData(canvas.width, canvas.height);
    const packed = new Uint32Array(colors.length + 1);
    colors.forEach((color, node) => {
      const [r, g, b] = (color ?? empty).rgb;
      packed[node + 1] = r | g << 8 | b << 16 | 255 * alpha(node) << 24;
    });
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < nodes.length; i++) pixels[i] = packed[nodes[i] + 1];
    canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    const [x, y] = [this.box.x, this.box.y].map(
      (at2) => Math.round(at2 * painter.ratio) / painter.ratio
    );
    painter.ctx.drawImage(
      canvas,
      x,
      y,
      canvas.width / painter.ratio,
      canvas.height / painter.ratio
    );
  }
  /** Trace the sides at which `divides(node, beyond)` holds; `beyond` is −1 at the rim. */
  traceBorders(painter, divides) {
    const { corners } = this.lattice;
    beyondSides(this.lattice).forEach((beyond, side) => {
      const polygon = Math.floor(side / corners);
      if (divides(ownerOf(this.lattice, polygon), beyond))
        painter.line(
          this.#corner(polygon, side % corners),
          this.#corner(polygon, (side + 1) % corners)
        );
    });
  }
  /** Where a corner of a polygon is drawn, with the polygon scaled about its centre. */
  #corner(polygon, i, scale = 1) {
    const points = outline(this.lattice, polygon);
    const centers = centersOf(this.lattice);
    return [
      this.#origin[0] + (centers[2 * polygon] + scale * points[2 * i]) * this.size,
      this.#origin[1] + (centers[2 * polygon + 1] + scale * points[2 * i + 1]) * this.size
    ];
  }
  /** The node under each pixel. */
  #raster(ratio) {
    const { box } = this;
    const [width, height] = [box.width, box.height].map((side) => Math.ceil(side * ratio));
    const key = `${width} ${height}`;
    let raster = RASTERS.get(this.lattice);
    if (raster?.key !== key) {
      const nodes = new Int32Array(width * height).map(
        (_, i) => this.nodeAt([
          box.x + (i % width + 0.5) * box.width / width,
          box.y + (Math.floor(i / width) + 0.5) * box.height / height
        ])
      );
      raster = { key, nodes, canvas: new OffscreenCanvas(width, height) };
      RASTERS.set(this.lattice, raster);
    }
    return raster;
  }
};

// js/draw/glyphs.ts
var LEGIBLE_CELL = 9;
function drawPies(painter, cells2, { snapshot }, mix) {
  const totals = Array.from(
    { length: snapshot.nodes },
    (_, node) => mix.on(node).reduce((sum, count2) => sum + count2)
  );
  const most = Math.max(...totals);
  totals.forEach((total, node) => {
    const [x, y] = cells2.center(node);
    const radius = cells2.size * (0.2 + 0.27 * Math.sqrt(total / most));
    let angle = -Math.PI / 2;
    mix.on(node).forEach((count2, position) => {
      if (!count2) return;
      const from = angle;
      angle += 2 * Math.PI * count2 / total;
      painter.fill(mix.colors[position].css, () => {
        painter.ctx.moveTo(x, y);
        painter.ctx.arc(x, y, radius, from, angle);
      });
    });
  });
}
function drawCurves(painter, cells2, state, prototypes) {
  const { nodes } = state.snapshot;
  const width = prototypes.length / nodes;
  const stride = Math.ceil(width / cells2.size);
  const features = Array.from({ length: Math.ceil(width / stride) }, (_, i) => i * stride);
  const common = state.palette.scale("values", prototypes, state.snapshot.wild(width));
  const own = features.map(
    (i) => state.palette.scale("values", plane(prototypes, i, nodes), state.snapshot.wild())
  );
  const spans = own.map(({ low, high }) => high - low).sort((a, b) => a - b);
  const shared = spans[spans.length >> 2] > 0.15 * (common.high - common.low);
  painter.stroke(painter.theme.ink, Math.min(1.5, cells2.size / 14), () => {
    for (let node = 0; node < nodes; node++) {
      features.forEach((feature, i) => {
        const level = share(shared ? common : own[i], prototypes[node * width + feature]);
        const along = width > 1 ? i / (features.length - 1) : 0.5;
        const point = cells2.center(node, [0.76 * (along - 0.5), 0.6 * (0.5 - level)]);
        if (i === 0) painter.ctx.moveTo(...point);
        painter.ctx.lineTo(...point);
      });
    }
  });
  return shared ? "prototypes, on one scale" : "prototypes, each feature on its own scale";
}
function drawImages(painter, cells2, { palette, snapshot }, codebook2, { shape: [height, width], cells: order, isRelative }) {
  const prototypes = isRelative ? lessMean(codebook2, snapshot.nodes) : codebook2;
  const scale = palette.imageScale(prototypes, snapshot.wild(width * height));
  const canvas = new OffscreenCanvas(width, height);
  const ctx = canvas.getContext("2d", { willReadFrequently: true });
  const image = new ImageData(width, height);
  const isHex = cells2.lattice.corners > 4;
  const pixel2 = cells2.size * (isHex ? 0.82 : 0.92) / Math.max(width, height);
  painter.ctx.imageSmoothingEnabled = pixel2 < 1;
  for (let node = 0; node < snapshot.nodes; node++) {
    for (let i = 0; i < width * height; i++) {
      const value = prototypes[node * width * height + (order ? order[i] : i)];
      image.data.set((colorOf(scale, value) ?? palette.missing).rgb, 4 * i);
      image.data[4 * i + 3] = 255;
    }
    ctx?.putImageData(image, 0, 0);
    const [x, y] = cells2.center(node);
    const [across, down] = [width * pixel2, height * pixel2];
    painter.ctx.drawImage(canvas, x - across / 2, y - down / 2, across, down);
  }
  painter.ctx.imageSmoothingEnabled = true;
  return scale;
}

// js/draw/names.ts
var LINE = 13;
var WIDEST = 130;
var NEARBY = 80;
var Labels = class {
  #painter;
  #line;
  #taken = [];
  constructor(painter, line = LINE) {
    this.#painter = painter;
    this.#line = line;
  }
  /** Returns whether there was room. */
  write(lines2, [x, y], widest = WIDEST, force = false) {
    const painter = this.#painter;
    const { ctx, theme } = painter;
    const width = 4 + Math.min(widest, Math.max(...lines2.map((one) => ctx.measureText(one).width)));
    const height = this.#line * lines2.length + 1;
    const box = {
      x: Math.max(0, Math.min(x - width / 2, painter.width - width)),
      y: Math.max(0, Math.min(y - height / 2, painter.height - height)),
      width,
      height
    };
    if (!force && this.#taken.some((other) => overlap(box, other))) return false;
    this.#taken.push(box);
    painter.fill(theme.paper, () => ctx.roundRect(box.x, box.y, width, height, 4), 0.86);
    lines2.forEach((line, i) => {
      const at2 = [box.x + width / 2, box.y + 1 + this.#line * (i + 0.5)];
      painter.text(line, at2, "center", widest, theme.ink);
    });
    return true;
  }
};
function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}
function drawSegmentNames(painter, cells2, { named }) {
  const labels = new Labels(painter);
  const [left, top] = cells2.lattice.positions;
  named?.names.forEach((name, k) => {
    const at2 = cells2.center(0, [named.places[2 * k] - left, named.places[2 * k + 1] - top]);
    const lines2 = name.split(/(?<=,) /, 3);
    const fits = (widest) => [0, -LINE, LINE].some((shift) => labels.write(lines2, [at2[0], at2[1] + shift], widest));
    if (!fits(WIDEST) && !fits(80)) labels.write([name], at2, 60);
  });
}
function drawRowNames(painter, cells2, { names }, selected) {
  const fontSize = Math.max(9.5, Math.min(13, cells2.size / 7.5));
  const labels = new Labels(painter, fontSize + 1.5);
  const step = fontSize + 2.51;
  const shifts = [0, -step, step, -2 * step, 2 * step].filter(
    (shift) => Math.abs(shift) < 0.4 * cells2.size
  );
  const nodes = [...names.keys()];
  if (selected) nodes.sort((a, b) => selected[b] - selected[a]);
  let written = 0;
  painter.withFontSize(fontSize, () => {
    for (const turn of shifts.keys()) {
      for (const node of nodes.filter((one) => turn < names[one].length)) {
        const [x, y] = cells2.center(node);
        const write = (shift) => labels.write([names[node][turn]], [x, y + shift], Math.max(84, cells2.size - 6));
        if (shifts.some(write)) written++;
      }
    }
  });
  return written;
}
function drawTopFeatures(painter, cells2, names, hits2, selected) {
  const labels = new Labels(painter, LINE);
  const nodes = [...names.keys()].filter((node) => hits2[node]);
  nodes.sort((a, b) => (selected ? selected[b] - selected[a] : 0) || hits2[b] - hits2[a]);
  const written = /* @__PURE__ */ new Map();
  const perNode = Math.max(1, Math.min(3, Math.floor(cells2.size / (2 * LINE))));
  painter.withFontSize(10.5, () => {
    for (const node of nodes) {
      const [x, y] = cells2.center(node);
      const isNew = (name) => !written.get(name)?.some((at2) => Math.hypot(at2[0] - x, at2[1] - y) < NEARBY);
      const lines2 = names[node].slice(0, 3).filter(isNew).slice(0, perNode);
      if (!lines2.length || !labels.write(lines2, [x, y], Math.max(84, cells2.size - 6))) continue;
      for (const name of lines2) written.set(name, [...written.get(name) ?? [], [x, y]]);
    }
  });
}
function drawFoundRow(painter, cells2, node, name) {
  const [x, y] = cells2.center(node);
  const gap = cells2.size / 2 + LINE;
  new Labels(painter).write([name], [x, y > gap + LINE ? y - gap : y + gap], 2 * WIDEST, true);
}

// js/draw/stars.ts
function drawStars(painter, cells2, { palette, snapshot }, { names, values }) {
  const turn = 2 * Math.PI / names.length;
  names.forEach((_, feature) => {
    const own = plane(values, feature, snapshot.nodes);
    const scale = palette.scale("values", own, snapshot.wild());
    const from = feature * turn - Math.PI / 2;
    painter.fill(palette.cluster(feature).css, () => {
      for (let node = 0; node < snapshot.nodes; node++) {
        const [x, y] = cells2.center(node);
        painter.ctx.moveTo(x, y);
        painter.ctx.arc(
          x,
          y,
          0.47 * cells2.size * (share(scale, own[node]) || 0),
          from,
          from + turn
        );
      }
    });
  });
}

// js/panels/computed-controls.ts
var ComputedControls = class {
  el = h("div.sw-legend.sw-computed", { hidden: "" });
  #menus = ["Column of groups", "First group", "Second group"].map(
    (label, k) => h("select.sw-field", { "aria-label": label, "data-control": `compare-${k}` })
  );
  #comparison = h("span.sw-compare", {}, this.#menus[0], this.#menus[1], "vs", this.#menus[2]);
  #changed = changeDetector();
  #session;
  constructor(session) {
    this.#session = session;
    const [column, first, second] = this.#menus;
    const compare = (groups) => session.link.set("compare", groups);
    column.addEventListener("change", () => compare([column.value, null, null]));
    const chooseLevels = () => {
      const isRest = second.selectedIndex === 0 || second.value === first.value;
      compare([column.value, first.value, isRest ? null : second.value]);
    };
    first.addEventListener("change", chooseLevels);
    second.addEventListener("change", chooseLevels);
  }
  paint({ layer, palette, snapshot }) {
    const name = this.#session.link.get("layer");
    if (!this.#changed(layer.computed, name)) return;
    const stars = layer.computed?.stars;
    const groups = snapshot.run.pinned ? void 0 : layer.computed?.groups;
    if (!groups && name === "comparison" && this.#comparison.isConnected) return;
    this.el.hidden = !stars && !groups;
    if (!groups) {
      const key = stars?.names.map((one, k) => h("span", {}, swatch(palette.cluster(k).css), one));
      this.el.replaceChildren(...key ?? []);
      return;
    }
    const { chosen, columns, levels } = groups;
    const choices = [[.../* @__PURE__ */ new Set([...columns, chosen[0]])], levels, levels];
    this.#menus.forEach((menu, k) => {
      const options = choices[k].map((one) => new Option(one, one, false, one === chosen[k]));
      menu.replaceChildren(...k === 2 ? [new Option("the others")] : [], ...options);
    });
    if (!this.#comparison.isConnected) this.el.replaceChildren(this.#comparison);
  }
};

// js/panels/layer-controls.ts
var MOST_CLUSTERS = 12;
var LayerControls = class {
  menu = h("select.sw-menu", { "data-control": "layer", "aria-label": "Map layer" });
  trust;
  foot;
  #caption = h("span.sw-caption");
  #k = h("input", { type: "range", min: 1, max: MOST_CLUSTERS, "data-control": "n_clusters" });
  #kLabel = h("label.sw-inline", { hidden: "" }, "k", this.#k);
  #choicesChanged = changeDetector();
  #session;
  constructor(session, pinned) {
    const { link } = session;
    this.#session = session;
    this.foot = h("div.sw-legend", {}, !pinned && this.#kLabel, this.#caption);
    const help = "Mark dead nodes, and twists: rows whose two best nodes are not neighbours";
    this.trust = button("trust", "Trust", help, () => link.set("trust", !link.get("trust")));
    this.menu.addEventListener("change", () => link.set("layer", this.menu.value));
    this.#k.addEventListener("input", () => link.set("n_clusters", this.#k.valueAsNumber));
  }
  paint({ layer, snapshot }, caption) {
    const { link } = this.#session;
    this.menu.disabled = snapshot.step !== null;
    if (this.#choicesChanged(snapshot.data, this.menu.disabled, link.get("layer") === "row_names")) {
      const [own, columns] = layerChoices(this.#session).map(
        (group) => group.map(([value, title]) => h("option", { value }, title))
      );
      this.menu.replaceChildren(...own, h("optgroup", { label: "Columns" }, ...columns));
      if (snapshot.step) this.menu.replaceChildren(h("option", {}, "Neighbourhood"));
    }
    if (!snapshot.step && this.menu.value !== link.get("layer"))
      this.menu.value = link.get("layer");
    setPressed(this.trust, link.get("trust"));
    this.#kLabel.hidden = link.get("layer") !== "clusters" || snapshot.step !== null;
    const k = link.get("n_clusters") ?? layer.clusters?.count ?? 1;
    this.#k.max = String(Math.max(k, Math.min(MOST_CLUSTERS, snapshot.nodes)));
    this.#k.value = String(k);
    const parts = [caption, layer.note];
    if (link.get("trust") && !snapshot.step) {
      const { twists } = snapshot.frame;
      const { value: hits2, note } = snapshot.hits();
      const dead = hits2.filter((rows) => rows === 0).length;
      const among = snapshot.data.drawn < snapshot.data.rows ? " among drawn rows" : "";
      const marks = [
        `${mostlyDead(snapshot) ? "blank:" : "\xD7"} ${count(dead, "dead node")}${note && ` ${note}`}`,
        `\u2571 ${count(twists.length / 2, "twist")}`
      ];
      parts.push(marks.map((mark) => mark.replaceAll(" ", "\xA0")).join(" \xB7 ") + among);
    }
    setText(this.#caption, parts.filter(Boolean).join(" \xB7 "));
    this.#caption.title = this.#caption.textContent;
  }
};

// js/panels/map.ts
var BAR_HEIGHT = 20;
var SMALLEST_PLANE = 68;
var MapPanel = class extends NodePanel {
  /** One copy of the lattice, or one for each component plane. */
  #tiles = [];
  #controls;
  #computed;
  #pager = h("span.sw-on-screen");
  #pages = 1;
  #firstPlane = 0;
  constructor(context, pinned = false) {
    super(context, { name: "map", title: "Map", pinned });
    this.#controls = new LayerControls(context.session, pinned);
    this.#computed = new ComputedControls(context.session);
    this.foot.append(this.#controls.foot, this.#computed.el);
    const turn = (by) => () => {
      const { session } = context;
      session.planePage = (session.planePage % this.#pages + by + this.#pages) % this.#pages;
      session.changed();
    };
    this.#pager.append(
      button("planes-back", "\u2039", "Show the planes before these", turn(-1)),
      button("planes-forward", "\u203A", "Show the next planes", turn(1))
    );
    if (!pinned) this.#controls.foot.prepend(this.#pager);
    if (pinned) this.title.replaceChildren("Pinned map");
    else {
      this.title.replaceChildren(this.#controls.menu);
      this.tools.prepend(this.#controls.trust);
    }
  }
  nodeAt(point) {
    return Math.max(-1, ...this.#tiles.map((cells2) => cells2.nodeAt(point)));
  }
  columnAt(point) {
    const tile2 = this.#tiles.findIndex((cells2) => cells2.nodeAt(point) >= 0);
    return this.state?.layer.planes && tile2 >= 0 ? this.#firstPlane + tile2 : -1;
  }
  keys() {
    return this.state?.layer.column ? [keyOfRows(this.context.session, this.state)] : [];
  }
  nodesIn(polygon) {
    const begun = this.#tiles.filter((cells2) => cells2.nodeAt([polygon[0], polygon[1]]) >= 0);
    const tiles = begun.length ? begun : this.#tiles;
    return nodesWhere(
      this.screen.length / 3,
      (node) => tiles.some((cells2) => encloses(polygon, ...cells2.center(node)))
    );
  }
  choose(node, extend) {
    const groups = this.state?.layer.clusters?.groups;
    if (!groups || node < 0 || this.pinned) super.choose(node, extend);
    else {
      const cluster = nodesWhere(groups.length, (other) => groups[other] === groups[node]);
      this.context.session.selectCluster(cluster, extend);
    }
  }
  draw(painter, state, highlight) {
    const { layer, snapshot } = state;
    const box = { x: 8, y: 4, width: painter.width - 16, height: painter.height - 8 };
    const caption = layer.planes ? this.#drawPlanes(painter, box, state, highlight, layer.planes) : this.#drawLayer(painter, box, state, highlight);
    this.#controls.paint(state, caption);
    this.#computed.paint(state);
    this.#pager.hidden = !layer.planes || this.#pages === 1;
    const { selected, hover } = highlight;
    for (const cells2 of this.#tiles) {
      const weight = Math.min(2, 0.8 + cells2.size / 12);
      const rim = (node, beyond) => selected?.[node] === 1 && !selected[beyond];
      if (selected) painter.bold(painter.theme.ink, weight, () => cells2.traceBorders(painter, rim));
      for (const node of [snapshot.step?.winner ?? -1, hover].filter((lit) => lit >= 0)) {
        painter.bold(
          painter.theme.alert,
          weight,
          () => cells2.trace(painter, node, Math.max(1, 6 / cells2.size))
        );
      }
    }
    if (!layer.planes) this.#drawNames(painter, this.#tiles[0], state);
    this.screen = new Float32Array(3 * snapshot.nodes);
    for (let node = 0; node < snapshot.nodes; node++)
      this.screen.set(this.#tiles[0].center(node), 3 * node);
  }
  /** Returns the caption. */
  #drawLayer(painter, box, state, { selected }) {
    const { layer, snapshot } = state;
    const height = box.height - BAR_HEIGHT;
    const cells2 = new Cells(snapshot.run.lattice, { ...box, height });
    this.#tiles = [cells2];
    const legible = cells2.size >= LEGIBLE_CELL;
    const stars = layer.computed?.stars;
    const blank = legible && (layer.glyphs || layer.mix);
    const strong = selected ?? (layer.arrows ? new Uint8Array(snapshot.nodes) : null);
    const isTrusting = this.context.session.link.get("trust") && !snapshot.step;
    const hits2 = isTrusting && mostlyDead(snapshot) ? snapshot.hits().value : null;
    const shown = (node) => !blank && hits2?.[node] !== 0;
    cells2.paint(
      painter,
      state.colors.map((color, node) => shown(node) ? color : null),
      strong
    );
    let { caption } = layer;
    let scale = blank ? null : state.scale;
    const { picture } = snapshot.data;
    const pixels = picture ? picture.shape[0] * picture.shape[1] : 0;
    if (layer.mix && legible) drawPies(painter, cells2, state, layer.mix);
    if (layer.mix) caption = `${legible ? "rows by" : "commonest"} ${caption}`;
    if (layer.glyphs && !legible) caption = "U-Matrix: these cells are too small for prototypes";
    else if (layer.glyphs && picture && pixels === snapshot.run.features.length) {
      scale = drawImages(painter, cells2, state, layer.glyphs, picture);
      caption = picture.label && snapshot.run.ownUnits ? `prototypes of ${picture.label}` : "prototypes";
      if (picture.isRelative) caption += " minus their mean";
    } else if (layer.glyphs) caption = drawCurves(painter, cells2, state, layer.glyphs);
    if (stars && legible) drawStars(painter, cells2, state, stars);
    else if (stars) caption = "These cells are too small for stars. Enlarge the panel";
    if (scale) drawColorBar(painter, { ...box, y: box.y + height + 4, height: BAR_HEIGHT }, scale);
    this.#drawMarks(painter, cells2, state);
    const top = layer.computed?.topFeatures;
    if (top) drawTopFeatures(painter, cells2, top.names, snapshot.last.hits, selected);
    if (top) return `top features over the ${caption}`;
    const names = layer.computed?.rowNames;
    if (!names) return caption;
    const named = drawRowNames(painter, cells2, names, selected);
    if (named < snapshot.data.rows)
      caption += ` \xB7 ${whole(named)} of ${count(snapshot.data.rows, "name")} fit`;
    return caption;
  }
  #drawNames(painter, cells2, state) {
    const { clusters: clusters2 } = state.layer;
    const { found } = this.context.session;
    if (clusters2) drawSegmentNames(painter, cells2, clusters2);
    if (found?.frame !== state.snapshot.frame) return;
    painter.bold(
      painter.theme.alert,
      2,
      () => cells2.trace(painter, found.node, Math.max(1, 6 / cells2.size))
    );
    drawFoundRow(painter, cells2, found.node, found.name);
  }
  #drawMarks(painter, cells2, { layer, snapshot, overlay }) {
    const { link } = this.context.session;
    const { winners } = snapshot.frame;
    const center = (node) => cells2.center(node);
    const cut = (a, b) => cells2.crossing(a, b);
    const near = (node, row) => {
      const [dx, dy] = scatter(row);
      return cells2.center(node, [0.3 * dx, 0.3 * dy]);
    };
    if (layer.clusters) {
      const { groups } = layer.clusters;
      const divides = (node, beyond) => beyond > node && groups[node] !== groups[beyond];
      painter.bold(painter.theme.ink, 1.5, () => cells2.traceBorders(painter, divides));
    }
    if (layer.arrows) drawArrows(painter, layer.arrows, center, cut);
    if (link.get("trust") && !snapshot.step)
      drawTrust(painter, snapshot, center, Math.min(4, cells2.size / 6), cut);
    if (overlay) drawNewRows(painter, overlay.scores, (row) => near(overlay.winners[row], row));
    const path = trail(snapshot.data, link.get("time")).filter((row) => winners[row] >= 0);
    drawTrail(
      painter,
      path.map((row) => near(winners[row], row)),
      (from, to) => cut(winners[path[from]], winners[path[to]])
    );
  }
  /** One small map for each column. Returns the caption. */
  #drawPlanes(painter, box, state, highlight, prototypes) {
    const { run } = state.snapshot;
    const fitting = (length) => Math.max(1, Math.floor(length / SMALLEST_PLANE));
    const room = Math.min(run.columns.length, fitting(box.width) * fitting(box.height));
    this.#pages = Math.ceil(run.columns.length / room);
    this.#firstPlane = this.context.session.planePage % this.#pages * room;
    const columns = run.columns.slice(this.#firstPlane, this.#firstPlane + room);
    const { across, width, height } = tile(room, box);
    const { labels } = state.snapshot.data;
    const taken = labels?.kind === "category" ? labels.colors.length : 0;
    const barHeight = width > 100 && height > 76 ? 16 : 0;
    this.#tiles = columns.map((column, i) => {
      const x = box.x + i % across * width;
      const y = box.y + Math.floor(i / across) * height;
      const inner = { x: x + 2, y: y + 15, width: width - 4, height: height - 17 - barHeight };
      const cells2 = new Cells(run.lattice, inner);
      const below = cells2.box.y + cells2.box.height + 1;
      const key = { x: x + 4, y: below, width: width - 8, height: barHeight };
      const values = columnPlane(run, column, prototypes);
      const { palette, snapshot } = state;
      if (isCategory(column)) {
        const colors = values.map((level) => level < 0 ? null : palette.cluster(taken + level));
        cells2.paint(painter, colors, highlight.selected);
        const names = levelNames(run, column);
        const entries = commonestFirst(values).map((level) => [
          names[level],
          palette.cluster(taken + level).css
        ]);
        if (barHeight) drawKey(painter, key, entries);
      } else {
        const scale = palette.scale("values", values, snapshot.wild());
        const colors = values.map((value) => colorOf(scale, value));
        cells2.paint(painter, colors, highlight.selected);
        if (barHeight) drawColorBar(painter, key, scale);
      }
      const top = [x + width / 2, cells2.box.y - 7];
      painter.text(column.name, top, "center", width - 4, painter.theme.ink);
      return cells2;
    });
    const range = `${whole(this.#firstPlane + 1)}\u2013${whole(this.#firstPlane + columns.length)}`;
    const which = this.#pages > 1 ? `${range} of ${count(run.columns.length, "column")} \xB7 ` : "";
    const meanings = [
      !columns.every(isCategory) && "values from dark (low) to bright (high)",
      columns.some(isCategory) && "likeliest levels"
    ];
    return `${which}prototypes: ${meanings.filter(Boolean).join(", and ")}`;
  }
};
function commonestFirst(levels) {
  const counts = /* @__PURE__ */ new Map();
  for (const level of levels) if (level >= 0) counts.set(level, (counts.get(level) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([level]) => level);
}
function tile(count2, box) {
  const ways = Array.from({ length: count2 }, (_, i) => ({
    across: i + 1,
    width: box.width / (i + 1),
    height: box.height / Math.ceil(count2 / (i + 1))
  }));
  const side = ({ width, height }) => Math.min(width, height - 12);
  return ways.reduce((best, way) => side(way) > side(best) ? way : best);
}

// js/draw/raster.ts
var LIFT = 0.02;
var Raster = class {
  width;
  height;
  /** Red, green, blue and opacity, row by row. */
  pixels;
  #depths;
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.pixels = new Uint8ClampedArray(4 * width * height);
    this.#depths = new Float32Array(width * height).fill(-Infinity);
  }
  /** Fill a triangle, blending the colours of its corners. It hides what lies behind it. */
  triangle(a, b, c) {
    const area = signedArea(a, b, c[0], c[1]);
    const [left, right] = span(this.width, a[0], b[0], c[0]);
    const [top, bottom] = span(this.height, a[1], b[1], c[1]);
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const u = signedArea(b, c, x + 0.5, y + 0.5) / area;
        const v = signedArea(c, a, x + 0.5, y + 0.5) / area;
        const w = 1 - u - v;
        if (!(u >= -1e-6 && v >= -1e-6 && w >= -1e-6)) continue;
        const at2 = y * this.width + x;
        const depth = u * a[2] + v * b[2] + w * c[2];
        if (depth < this.#depths[at2]) continue;
        this.#depths[at2] = depth;
        for (let i = 3; i < 6; i++)
          this.pixels[4 * at2 + i - 3] = 255 * (u * a[i] + v * b[i] + w * c[i]);
        this.pixels[4 * at2 + 3] = 255;
      }
    }
  }
  /** Draw a line one pixel wide, in the colour of its start. */
  line(from, to, alpha) {
    const [dx, dy, dz] = [to[0] - from[0], to[1] - from[1], to[2] - from[2]];
    const steps = Math.min(Math.max(Math.abs(dx), Math.abs(dy)), 20 * this.width);
    for (let step = 0; step < steps; step++) {
      const t = step / steps;
      const [x, y] = [Math.floor(from[0] + t * dx), Math.floor(from[1] + t * dy)];
      if (x >= 0 && y >= 0 && x < this.width && y < this.height)
        this.#blend(y * this.width + x, from[2] + t * dz, from, alpha);
    }
  }
  dot(center, radius, alpha) {
    const [cx, cy, depth] = center;
    const [left, right] = span(this.width, cx - radius - 1, cx + radius + 1);
    const [top, bottom] = span(this.height, cy - radius - 1, cy + radius + 1);
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const cover = radius + 0.5 - Math.sqrt((x + 0.5 - cx) ** 2 + (y + 0.5 - cy) ** 2);
        if (cover > 0) this.#blend(y * this.width + x, depth, center, alpha * Math.min(1, cover));
      }
    }
  }
  #blend(at2, depth, color, alpha) {
    if (depth + LIFT < this.#depths[at2]) return;
    const { pixels } = this;
    const total = alpha + pixels[4 * at2 + 3] / 255 * (1 - alpha);
    for (let i = 0; i < 3; i++)
      pixels[4 * at2 + i] += (255 * color[3 + i] - pixels[4 * at2 + i]) * (alpha / total);
    pixels[4 * at2 + 3] = 255 * total;
  }
};
function signedArea(a, b, x, y) {
  return (b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]);
}
function span(size, ...coordinates) {
  const [low, high] = [Math.min(...coordinates), Math.max(...coordinates)];
  return [Math.max(0, Math.floor(low)), Math.min(size - 1, Math.floor(high))];
}

// js/panels/canvas-scene.ts
var AMBIENT = 0.3;
var LAMP = 0.85;
var TO_LAMP = [-0.55, 0.68, 0.48];
var Drawable = class {
  visible = false;
  material = { opacity: 1 };
  attributes = {};
  index = new Uint32Array();
  count = 0;
  geometry = {
    setDrawRange: (_start, count2) => {
      this.count = count2;
    }
  };
};
var CanvasScene = class {
  fieldOfView = 25 * Math.PI / 180;
  isAntialiased = false;
  #canvas = h("canvas.sw-stand-in");
  #objects = { surface: new Drawable(), wire: new Drawable(), points: new Drawable() };
  constructor(slot) {
    slot.replaceChildren(this.#canvas);
  }
  object(name) {
    return this.#objects[name];
  }
  fill(name, attributes, index) {
    Object.assign(this.#objects[name], { attributes }, index && { index });
  }
  render(width, height, orbit, distance) {
    const raster = new Raster(Math.ceil(width) || 1, Math.ceil(height) || 1);
    const draws = { surface: drawSurface, wire: drawWire, points: drawPoints };
    for (const name of ["surface", "wire", "points"]) {
      const object = this.#objects[name];
      if (!object.visible) continue;
      const turned = orbit.turn(object.attributes.position);
      const screen = inPerspective(turned, raster, this.fieldOfView, distance);
      draws[name](raster, object, screen, turned);
    }
    Object.assign(this.#canvas, { width: raster.width, height: raster.height });
    const context = this.#canvas.getContext("2d", { willReadFrequently: true });
    context?.putImageData(new ImageData(raster.pixels, raster.width), 0, 0);
  }
};
function drawSurface(raster, surface, screen, turned) {
  const { attributes, index } = surface;
  const facing = facingTheLamp(turned, index);
  for (let i = 0; i < index.length; i += 3) {
    const nodes = [index[i], index[i + 1], index[i + 2]];
    const [a, b, c] = nodes.map((node) => vertex(screen, node, attributes.color, 3));
    const side = signedArea(a, b, c[0], c[1]) < 0 ? 1 : -1;
    [a, b, c].forEach((corner, j) => {
      const light = AMBIENT + LAMP * (1 + side * facing[nodes[j]]) / 2;
      for (let channel = 3; channel < 6; channel++) corner[channel] *= light;
    });
    raster.triangle(a, b, c);
  }
}
function drawWire(raster, { attributes, index, material }, screen) {
  const end = (i) => vertex(screen, index[i], attributes.color, 3);
  for (let i = 0; i < index.length; i += 2) raster.line(end(i), end(i + 1), material.opacity);
}
function drawPoints(raster, { attributes, count: count2 }, screen) {
  const { tint, diameter } = attributes;
  for (let i = 0; i < count2; i++)
    raster.dot(vertex(screen, i, tint, 4), diameter[i] / 2, tint[4 * i + 3]);
}
function vertex(screen, i, colors, stride) {
  const [p, c] = [3 * i, stride * i];
  return [screen[p], screen[p + 1], screen[p + 2], colors[c], colors[c + 1], colors[c + 2]];
}
function facingTheLamp(points, triangles) {
  const normals = new Float32Array(points.length);
  for (let i = 0; i < triangles.length; i += 3) {
    const [a, b, c] = [3 * triangles[i], 3 * triangles[i + 1], 3 * triangles[i + 2]];
    for (let axis = 0; axis < 3; axis++) {
      const [j, k] = [(axis + 1) % 3, (axis + 2) % 3];
      const cross = (points[b + j] - points[a + j]) * (points[c + k] - points[a + k]) - (points[b + k] - points[a + k]) * (points[c + j] - points[a + j]);
      for (const corner of [a, b, c]) normals[corner + axis] += cross;
    }
  }
  return new Float32Array(points.length / 3).map((_, i) => {
    const [x, y, z] = normals.subarray(3 * i, 3 * i + 3);
    return (x * TO_LAMP[0] + y * TO_LAMP[1] + z * TO_LAMP[2]) / (Math.hypot(x, y, z) || 1);
  });
}

// js/panels/scene-shape.ts
var RELIEF = 0.5;
var FAR = 1.8;
var WIDE = /* @__PURE__ */ new WeakMap();
var CLOUDS = /* @__PURE__ */ new WeakMap();
function inCloud({ snapshot, overlay }) {
  const { run } = snapshot;
  let cloud = CLOUDS.get(run.points);
  if (!cloud) {
    const middle = [0, 1, 2].map((axis) => (run.bounds[axis] + run.bounds[axis + 3]) / 2);
    const offsets = within(run.points, run.bounds).map((value, i) => value - middle[i % 3]);
    const reaches = new Float32Array(offsets.length / 3).map((_, i) => Math.hypot(offsets[3 * i], offsets[3 * i + 1], offsets[3 * i + 2])).sort();
    const radius = 1.08 * reaches[Math.floor(0.97 * reaches.length)];
    const fit = (points) => points.map((v, i) => (v - middle[i % 3]) / (radius || 1));
    cloud = { fit, rows: fit(run.points) };
    CLOUDS.set(run.points, cloud);
  }
  return {
    nodes: cloud.fit(snapshot.positions),
    rows: cloud.rows,
    newRows: overlay && cloud.fit(overlay.points),
    isRelief: false
  };
}
function asRelief({ snapshot, heights, overlay }) {
  const { positions } = snapshot.run.lattice;
  const [left, top, width, depth] = extent(snapshot.run.lattice);
  const unit = 2.4 / Math.hypot(width, depth);
  const nodes = new Float32Array(3 * snapshot.nodes);
  heights.forEach((height, node) => {
    nodes[3 * node] = (positions[2 * node] - left - width / 2) * unit;
    nodes[3 * node + 1] = (height - 0.35) * RELIEF;
    nodes[3 * node + 2] = (positions[2 * node + 1] - top - depth / 2) * unit;
  });
  const stand = (winners) => {
    const rows = new Float32Array(3 * winners.length);
    winners.forEach((node, row) => {
      const [dx, dz] = scatter(row);
      rows[3 * row] = nodes[3 * node] + 0.3 * unit * dx;
      rows[3 * row + 1] = nodes[3 * node + 1] + 0.03;
      rows[3 * row + 2] = nodes[3 * node + 2] + 0.3 * unit * dz;
    });
    return rows;
  };
  const newRows = overlay && stand(overlay.winners);
  return { nodes, rows: stand(snapshot.frame.winners), newRows, isRelief: true };
}
function nearby(indices, corners, nodes) {
  const all = WIDE.get(indices) ?? Uint32Array.from(indices);
  WIDE.set(indices, all);
  if (nodes.every((value) => Math.abs(value) < FAR)) return all;
  const near = (node) => nodes.subarray(3 * node, 3 * node + 3).every((v) => Math.abs(v) < FAR);
  return all.filter(
    (_, i) => all.subarray(i - i % corners, i - i % corners + corners).every(near)
  );
}

// js/panels/scene-fill.ts
var MOST_WIRED_NODES = 2500;
var MOST_POINTS2 = 5e3;
function fillSurface(scene, state, { selected }, { nodes, isRelief }, theme, detail) {
  const { lattice } = state.snapshot.run;
  const { triangles, edges } = isRelief && lattice.uncut || lattice;
  const color = new Float32Array(nodes.length);
  state.colors.forEach((own, node) => {
    const { rgb } = own ?? state.palette.missing;
    const fade = selected && !selected[node] ? 0.6 : 0;
    for (let i = 0; i < 3; i++) color[3 * node + i] = rgb[i] / 255 * (1 - fade) + 0.7 * fade;
  });
  const isChain = triangles.length === 0;
  scene.object("surface").visible = !isChain;
  if (!isChain) scene.fill("surface", { position: nodes, color }, nearby(triangles, 3, nodes));
  const wire = scene.object("wire");
  wire.visible = edges.length > 0 && (state.snapshot.nodes <= MOST_WIRED_NODES || isChain);
  if (!wire.visible) return;
  wire.material.opacity = isChain ? 1 : detail * Math.min(0.35, 6 / Math.sqrt(state.snapshot.nodes));
  const shade = isChain && theme.name === "dark" ? 0.95 : 0.05;
  scene.fill("wire", { position: nodes, color: color.map(() => shade) }, nearby(edges, 2, nodes));
}
function fillPoints(scene, state, { selected }, shape, theme, pixel2) {
  const { frame, run, nodes } = state.snapshot;
  const { winners } = frame;
  const [plain, ink] = [fromHex(theme.point), fromHex(theme.ink)];
  const size = winners.length > 2e3 ? 2 : winners.length > 600 ? 3 : 4.5;
  const room = Math.min(winners.length, MOST_POINTS2) + nodes;
  const [position, tint, diameter] = [3, 4, 1].map((width) => new Float32Array(width * room));
  let count2 = 0;
  const add = (from, i, rgb, alpha, width) => {
    for (let axis = 0; axis < 3; axis++) {
      position[3 * count2 + axis] = from[3 * i + axis];
      tint[4 * count2 + axis] = rgb[axis] / 255;
    }
    tint[4 * count2 + 3] = alpha;
    diameter[count2++] = width * pixel2;
  };
  for (let row = 0; row < winners.length; row += Math.ceil(winners.length / MOST_POINTS2)) {
    const chosen = selected?.[winners[row]] === 1;
    if (winners[row] < 0 || shape.isRelief && !chosen) continue;
    const { rgb } = state.rows?.colors[row] ?? plain;
    add(shape.rows, row, rgb, chosen ? 1 : selected ? 0.2 : 0.85, chosen ? 1.3 * size : size);
  }
  const isChain = run.lattice.triangles.length === 0;
  state.colors.forEach((color, node) => {
    if (selected?.[node] && nodes <= MOST_WIRED_NODES) add(shape.nodes, node, ink.rgb, 1, 5);
    else if (isChain) add(shape.nodes, node, (color ?? ink).rgb, 1, 8);
  });
  scene.fill("points", { position, tint, diameter });
  scene.object("points").geometry.setDrawRange(0, count2);
  scene.object("points").visible = count2 > 0;
}

// js/panels/three.ts
var ThreeScene = class {
  isAntialiased = graphics() === "hardware";
  #view;
  constructor(view) {
    this.#view = view;
    this.#view.debug = () => {
    };
  }
  get fieldOfView() {
    return this.#view.camera.fov * Math.PI / 180;
  }
  object(name) {
    return this.#view.scene.getObjectByName(name);
  }
  fill(name, attributes, index) {
    const { geometry } = this.object(name);
    const Attribute = geometry.attributes.position.constructor;
    const count2 = attributes.position.length / 3;
    const resized = geometry.attributes.position.array.length !== attributes.position.length;
    if (resized || index && geometry.index?.array !== index) {
      geometry.dispose();
      delete geometry.attributes.normal;
      for (const [key, array] of Object.entries(attributes)) {
        geometry.addAttribute(key, new Attribute(array, array.length / count2));
      }
      if (index) geometry.setIndex(new Attribute(index, 1));
    } else {
      for (const [key, array] of Object.entries(attributes)) {
        Object.assign(geometry.attributes[key], { array, needsUpdate: true });
      }
    }
    if (name === "surface") geometry.computeVertexNormals();
  }
  render(width, height, orbit, distance) {
    const [x, y, z] = orbit.eye;
    const { camera } = this.#view;
    const model = this.#view.model;
    if (model.get("_width") !== width || model.get("_height") !== height) {
      model.set({ _width: width, _height: height });
    }
    camera.aspect = width / height;
    camera.updateProjectionMatrix();
    camera.position.set(x * distance, y * distance, z * distance);
    camera.lookAt(0, 0, 0);
    this.#view.renderScene();
  }
};
function graphics() {
  const page = globalThis;
  if (!page.somwidgetGraphics) {
    const gl = document.createElement("canvas").getContext("webgl");
    const info = gl?.getExtension("WEBGL_debug_renderer_info");
    const name = info ? gl?.getParameter(info.UNMASKED_RENDERER_WEBGL) : "";
    const emulated = /swiftshader|llvmpipe|software|basic render/i.test(name);
    page.somwidgetGraphics = gl ? emulated ? "software" : "hardware" : "none";
    gl?.getExtension("WEBGL_lose_context")?.loseContext();
  }
  return page.somwidgetGraphics;
}

// js/panels/scene.ts
var IDLE_MS = 500;
var ScenePanel = class extends NodePanel {
  #orbit;
  #host;
  #slot = h("div.sw-slot");
  #scene = null;
  #mounting = false;
  #shape = null;
  #shapeChanged = changeDetector();
  #viewChanged = changeDetector();
  #pointsChanged = changeDetector();
  #elevation;
  #caption = h("span.sw-caption");
  #smoothing;
  constructor(context, host, orbit = new Orbit()) {
    super(context, { name: "scene", title: "3D", orbit });
    this.#orbit = orbit;
    this.#host = host;
    this.body.prepend(this.#slot);
    this.foot.append(h("div.sw-legend", {}, this.#caption));
    const { link } = context.session;
    const help = "Show the map's layer as the height of a surface";
    this.#elevation = button(
      "elevation",
      "Elevation",
      help,
      () => link.set("elevation", !link.get("elevation"))
    );
    this.tools.prepend(this.#elevation);
    context.signal.addEventListener("abort", () => clearTimeout(this.#smoothing));
  }
  paint() {
    this.#slot.style.opacity = this.state ? "1" : "0";
    super.paint();
    if (!this.#mounting && this.width) {
      this.#mounting = true;
      setTimeout(() => this.#mount());
    }
  }
  nodeAt(point) {
    return closest(this.screen, point, 16);
  }
  keys() {
    const { state } = this;
    if (!state) return [];
    const { scale, layer } = state;
    const name = `surface: ${layer.caption}`;
    const surface = scale ? keyOfScale(name, scale) : h("span.sw-muted", {}, name);
    return [h("div.sw-legend", {}, surface), keyOfRows(this.context.session, state)];
  }
  draw(painter, state, highlight) {
    const scene = this.#scene;
    const { snapshot, layer } = state;
    const { session } = this.context;
    const flatData = snapshot.run.axes.length < 3;
    const relief = flatData || session.link.get("elevation");
    this.#elevation.hidden = flatData || !scene;
    setPressed(this.#elevation, relief);
    if (!scene) return;
    const height = layer.scalar ? layer.caption : "distance to neighbours";
    setText(this.#caption, relief ? `height: ${height}` : "drag to turn, click and scroll to zoom");
    this.#caption.classList.toggle("sw-on-screen", !relief);
    this.#orbit.setHome(...relief ? [0.4, 0.75] : [0.55, 0.3]);
    const slope = Math.tan(scene.fieldOfView / 2);
    const distance = Math.max(1, painter.height / painter.width) / slope / this.#orbit.zoom;
    const chosen = session.link.get("selected_nodes");
    const reshaped = this.#shapeChanged(
      snapshot.positions,
      colorSignature(state),
      state.overlay,
      chosen,
      relief,
      painter.theme
    );
    if (reshaped || !this.#shape) this.#shape = relief ? asRelief(state) : inCloud(state);
    if (this.#viewChanged(this.#orbit.key, painter.width, painter.height, painter.ratio) || reshaped) {
      const shape = this.#shape;
      const screenRatio = globalThis.devicePixelRatio || 1;
      const render = (detail) => {
        fillSurface(scene, state, highlight, shape, painter.theme, detail);
        const { lattice, settings } = snapshot.run;
        const nodes = (highlight.selected || !lattice.triangles.length) && highlight;
        const pixel2 = detail * screenRatio;
        if (this.#pointsChanged(shape.rows, state.rows, settings.metric, nodes, painter.theme, pixel2))
          fillPoints(scene, state, highlight, shape, painter.theme, pixel2);
        scene.render(detail * painter.width, detail * painter.height, this.#orbit, distance);
      };
      render(painter.ratio / screenRatio);
      clearTimeout(this.#smoothing);
      if (!scene.isAntialiased && painter.ratio < 2)
        this.#smoothing = setTimeout(() => this.state && render(2), IDLE_MS);
    }
    const project = (points) => {
      const screen = inPerspective(this.#orbit.turn(points), painter, scene.fieldOfView, distance);
      for (let i = 2; i < screen.length; i += 3) screen[i] *= 12;
      return screen;
    };
    this.screen = project(this.#shape.nodes);
    if (!relief) drawCompass(painter, this.#orbit, snapshot.run.axes);
    if (state.overlay && this.#shape.newRows) {
      const places = project(this.#shape.newRows);
      const box = { x: 0, y: 0, width: painter.width, height: painter.height };
      drawNewRows(painter, state.overlay.scores, (row) => keptIn(box, at(places, row)));
    }
    if (highlight.hover >= 0)
      this.#drawHover(painter, state, highlight.hover, project(this.#shape.rows));
    if (snapshot.step) drawTrail(painter, [at(this.screen, snapshot.step.winner)]);
  }
  async #mount() {
    const { session, signal } = this.context;
    const settings = { _antialias: graphics() === "hardware" };
    const view = graphics() !== "none" && await this.#host.mount("scene", this.#slot, signal, settings);
    this.#scene = view ? new ThreeScene(view) : new CanvasScene(this.#slot);
    session.changed();
  }
  #drawHover(painter, { snapshot, rows }, node, places) {
    snapshot.frame.winners.forEach((winner, row) => {
      if (winner !== node) return;
      painter.dot(at(places, row), 3.8, painter.theme.ink);
      painter.dot(at(places, row), 2.7, rows?.colors[row].css ?? painter.theme.point);
    });
    painter.bold(painter.theme.alert, 2, () => painter.circle(at(this.screen, node), 7));
  }
};
function colorSignature({ colors, heights, column }) {
  let sum = 0;
  colors.forEach((color, node) => {
    const [r, g, b] = color?.rgb ?? [0, 0, 0];
    sum += (node + 1) * (r + 3 * g + 7 * b + heights[node]);
  });
  return `${sum} ${column?.name}`;
}

// js/state/prototype-ranking.ts
function rankByPrototypes({ features: names, columns }, prototypes, hits2, nodes) {
  const selected = new Set(nodes);
  const mean = (values, counts) => {
    let [sum, rows] = [0, 0];
    values.forEach((value, node) => {
      if (counts(node)) [sum, rows] = [sum + value * hits2[node], rows + hits2[node]];
    });
    return sum / rows;
  };
  const compare = (feature, kind) => {
    const values = plane(prototypes, feature, hits2.length);
    const inside = mean(values, (node) => selected.has(node));
    const outside = mean(values, (node) => !selected.has(node));
    const middle = mean(values, () => true);
    const squares = values.map((value) => (value - middle) ** 2);
    const effect = (inside - outside) / Math.sqrt(mean(squares, () => true));
    return { name: names[feature], kind, inside, outside, effect, robustEffect: effect };
  };
  const features = columns.flatMap(({ name, kind, first, width }) => {
    const own = Array.from(
      { length: width },
      (_, i) => compare(first + i, kind === "levels" ? "category" : "number")
    ).filter(({ effect }) => Number.isFinite(effect));
    if (kind === "ordered") return own.map((one) => ({ ...one, name: `${name} (rank)` }));
    return kind === "levels" ? own.sort((a, b) => b.effect - a.effect).slice(0, 1) : own;
  });
  return {
    features: features.sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect))
  };
}

// js/panels/selection.ts
var LONGEST_BAR = 8;
var MASKED = "* masked by wild values";
var INVITATION2 = "Click a node, or drag around several on the map, to see what sets their rows apart.";
var SelectionPanel = class extends Panel {
  #chart;
  #mix = h("div.sw-mix");
  #features = h("div.sw-features");
  #ranking;
  #actions;
  #changed = changeDetector();
  constructor(context) {
    super(context, "selection", "Selection");
    this.#chart = new Chart(context, "effects");
    this.#ranking = h("div.sw-ranking", {}, this.#features, h("div.sw-bars", {}, this.#chart.el));
    this.body.prepend(this.#mix, this.#ranking);
    const clear = button("clear", "Clear", "Clear the selection", () => context.session.select([]));
    this.#actions = h("span", {}, clear);
    this.tools.prepend(this.#actions);
  }
  paint() {
    const { session, states } = this.context;
    const state = states.current;
    const chosen = session.lassoed ?? session.link.get("selected_nodes");
    const figure = chosen.length ? this.#chart.figure(this.width, this.height) : null;
    if (!this.#changed(state, chosen, figure, this.#chart.isMissing)) return;
    const nodes = chosen.filter((node) => node < (state?.snapshot.nodes ?? 0));
    this.#actions.hidden = !nodes.length;
    if (!state || !nodes.length) {
      setText(this.title, "Selection");
      this.#mix.replaceChildren();
      this.#show(null, [], INVITATION2, 0);
      return;
    }
    const { snapshot } = state;
    const { value: hits2, note } = snapshot.hits();
    const rows = nodes.reduce((sum, node) => sum + hits2[node], 0);
    const size = `${count(rows, "row")} on ${count(nodes.length, "node")}`;
    setText(this.title, `Selection: ${size} ${note}`.trim());
    this.#showMix(state, nodes);
    const { found, heading, reason } = this.#rank(snapshot, nodes, rows);
    this.#show(found, heading, reason, snapshot.data.exact ? rows : 0);
    if (!found) return;
    const effects = new Float64Array(this.#lines).map((_, i) => found.features[i]?.effect ?? 0);
    const reach = Math.min(LONGEST_BAR, Math.max(1, ...effects.map(Math.abs)));
    if (this.#chart.isMissing) this.#chart.el.replaceChildren(drawBars(effects, reach));
    if (!figure) return;
    const [bars] = marksOf(figure);
    scaleOf(bars, "y").set({ min: -reach, max: reach });
    bars.set({ y: effects });
  }
  get #lines() {
    return this.context.session.store.setup?.rankedFeatures ?? 0;
  }
  #rank(snapshot, nodes, rows) {
    const { questions, lassoed, timeline, link } = this.context.session;
    let found = lassoed ? null : snapshot.ask("explanation", { nodes });
    let heading = [snapshot.data.exact ? "mean or share" : "in the drawn rows", "effect d"];
    const prototypes = !found && link.kernel() !== "live" && snapshot.prototypes();
    if (prototypes) {
      found = rankByPrototypes(snapshot.run, prototypes.value, snapshot.frame.hits, nodes);
      heading = [`${prototypes.note ? "final " : ""}prototypes' mean of`, "contrast"];
    }
    let reason = questions.failure(snapshot.question("explanation", { nodes }));
    if (found) reason = rows ? "There are no other rows to compare with." : "No row lies here.";
    else if (timeline.playing) reason = "The features are ranked when playback stops.";
    else reason ||= `Ranking of features: ${waiting(this.context.session)}`;
    return { found, heading, reason };
  }
  #show(found, [what, measure2], reason, rows) {
    const ranked = found?.features.slice(0, this.#lines) ?? [];
    this.explain(ranked.length ? "" : reason);
    this.#ranking.style.visibility = ranked.length ? "visible" : "hidden";
    this.#ranking.style.opacity = ranked.length ? "1" : "0";
    const heading = [what, "selected", "the rest", measure2];
    const lines2 = table(
      heading,
      ranked.map((feature) => cells(feature, rows))
    );
    ranked.forEach((feature, i) => {
      const cell = lines2.rows[i + 1].cells[3];
      if (isMasked(feature))
        cell.title = `Wild values mask this effect. With them clipped it is ${signed(feature.robustEffect)}.`;
    });
    this.#features.replaceChildren(ranked.length ? lines2 : "");
    if (ranked.some(isMasked)) this.#mix.append(h("span.sw-caption.sw-footnote", {}, MASKED));
  }
  #showMix({ mix, snapshot, layer }, nodes) {
    const counts = mix?.over(nodes) ?? [];
    const total = counts.reduce((sum, rows) => sum + rows, 0);
    const ranked = [...counts.entries()].filter(([, rows]) => rows).sort((a, b) => b[1] - a[1]);
    const bar = ranked.map(([position, rows]) => {
      const part = swatch(mix?.colors[position].css ?? "");
      part.style.flexGrow = String(rows);
      return part;
    });
    const words = ranked.slice(0, 3).map(([position, rows]) => `${mix?.names[position]}: ${percent(rows / total)}`);
    const { labels } = snapshot.data;
    const shown = layer.mix ? layer.column : labels;
    const isDrawnOnly = shown && snapshot.summary(shown).note;
    if (total && isDrawnOnly) words.push("drawn rows only");
    this.#mix.replaceChildren(
      ...total ? [
        h("span.sw-mix-name", {}, mix?.name),
        h("span.sw-stack", {}, ...bar),
        h("span.sw-caption", {}, words.join(" \xB7 "))
      ] : []
    );
  }
};
function drawBars(effects, reach) {
  const bars = Array.from(effects, (effect, line) => {
    const width = Math.min(1, Math.abs(effect) / reach);
    return svg("rect", { x: effect < 0 ? -width : 0, y: line + 0.2, width, height: 0.6 });
  });
  const box = { viewBox: `-1 0 2 ${effects.length}`, preserveAspectRatio: "none" };
  return svg("svg", { class: "sw-svg-bars sw-stand-in", ...box }, ...bars);
}
function cells(feature, selected) {
  const { kind, inside, outside, effect, rows = selected } = feature;
  const name = feature.name + (rows < 0.8 * selected ? ` (${count(rows, "row")})` : "");
  const means = kind === "category" ? [inside, outside].map(exactPercent) : (kind === "date" ? datePair : pair)(inside, outside);
  return [name, ...means, signed(effect) + (isMasked(feature) ? "*" : "")];
}
function isMasked({ effect, robustEffect }) {
  return robustEffect !== effect;
}
var LARGEST_EFFECT = 99;
function signed(effect) {
  if (Math.abs(effect) >= LARGEST_EFFECT) return effect > 0 ? "\u226599" : "\u2264\u221299";
  return (effect > 0 ? "+" : "") + number(Math.round(100 * effect) / 100);
}

// js/panels/step.ts
var SECONDS_PER_ROW = 0.9;
var StepPanel = class extends Panel {
  #changed = changeDetector();
  #text = h("div.sw-step");
  #run;
  #running = false;
  #timer;
  constructor(context) {
    super(context, "step", "Step");
    const { session, signal } = context;
    this.body.append(this.#text);
    const leave = () => session.seek(session.timeline.epoch);
    this.tools.prepend(button("leave-steps", "Leave", "Go back to whole epochs", leave));
    this.#run = this.addSwitch("run-steps", "Run", "Keep stepping, row after row", (on) => {
      this.#running = on;
      if (on) session.step();
      else clearTimeout(this.#timer);
    });
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }
  paint() {
    const { session } = this.context;
    const { step } = session.store;
    if (!this.#changed(step)) return;
    this.el.hidden = !step;
    this.#running &&= step !== null;
    setPressed(this.#run, this.#running);
    clearTimeout(this.#timer);
    if (!step) return;
    if (this.#running) {
      this.#timer = setTimeout(
        () => session.step(),
        1e3 * SECONDS_PER_ROW / session.timeline.speed
      );
    }
    setText(this.title, `Row ${step.row} goes to node ${step.winner}`);
    const moved = step.moves.filter((move) => move > 0).length;
    const facts = [
      `distance ${number(step.distance)}`,
      `\u03B7 ${number(step.rate)}`,
      `\u03C3 ${number(step.sigma)}`,
      `${number(moved)} of ${number(step.moves.length)} nodes move`
    ];
    const lines2 = step.numbers.map(({ name, row, before, after }) => [
      name,
      ...[row, before, after].map(number)
    ]);
    this.#text.replaceChildren(
      h(
        "div.sw-mix",
        {},
        h("b", {}, "w \u2190 w + \u03B7\xB7h\xB7(x \u2212 w)"),
        h("span.sw-caption", {}, facts.join(" \xB7 "))
      ),
      table(["as trained", "row x", "winner w", "w after"], lines2)
    );
  }
};

// js/panels/strip.ts
var LABEL_BAND = 7;
var AXIS = 17;
var INSET = 10;
var EVENT = 3;
var StripPanel = class extends Panel {
  #canvas = h("canvas.sw-canvas");
  #slider = h("input.sw-scrubber", {
    type: "range",
    min: 0,
    "data-control": "time",
    "aria-label": "Time"
  });
  #caption = h("span.sw-caption");
  #usage = h("span.sw-caption.sw-on-screen", {}, "\xB7 drag along the strip to follow the path");
  #clear;
  #changed = changeDetector();
  constructor(context) {
    super(context, "strip", "Time");
    this.body.append(this.#canvas, this.#slider);
    this.title.after(h("div.sw-legend", {}, this.#caption, this.#usage));
    const { link } = context.session;
    this.#slider.addEventListener("input", () => link.set("time", this.#slider.valueAsNumber));
    const clear = () => link.set("time", null);
    this.#slider.addEventListener("dblclick", clear);
    this.#clear = button("clear-path", "Clear", "Take the path away (Escape)", clear);
    this.tools.prepend(this.#clear);
  }
  paint() {
    const { session, states, theme } = this.context;
    const state = states.current;
    const sequence = session.store.data?.sequence;
    this.el.hidden = !sequence;
    if (!sequence || !this.width) return;
    if (!this.#changed(state, session.hover, session.lassoed, theme, this.width, pixelRatio()))
      return;
    const painter = new Painter(this.#canvas, this.width, this.height, theme);
    if (!state) return;
    const highlight = highlightOf(state, session);
    const { rows } = state.snapshot.data;
    const x = (time2) => INSET + (painter.width - 2 * INSET) * time2 / rows;
    const bottom = painter.height - AXIS;
    this.#drawRows(painter, state, highlight);
    const marks = ticks(0, rows - 1, painter.width / 130).filter(Number.isInteger);
    for (const at2 of marks) {
      const text = timeOf(sequence, at2, marks[1]) ?? whole(at2);
      const half = painter.ctx.measureText(text).width / 2;
      const middle = Math.max(half + 2, Math.min(painter.width - half - 2, x(at2 + 0.5)));
      painter.stroke(
        theme.muted,
        1,
        () => painter.line([x(at2 + 0.5), bottom], [x(at2 + 0.5), bottom + 2])
      );
      painter.text(text, [middle, bottom + 10], "center");
    }
    if ((sequence.parts.at(-1) ?? 0) < painter.width / 6) {
      painter.stroke(theme.paper, 1.5, () => {
        sequence.parts.forEach((part, row) => {
          const at2 = x(sequence.times[row]);
          if (row && part !== sequence.parts[row - 1]) painter.line([at2, 0], [at2, bottom]);
        });
      });
    }
    const time = session.link.get("time");
    this.#slider.max = String(rows - 1);
    this.#slider.value = String(time ?? 0);
    const lit = highlight.selected || highlight.hover >= 0;
    const words = [lit ? "bars: share of rows on the lit nodes" : "each row in its node's colour"];
    this.#usage.hidden = time !== null;
    this.#clear.hidden = time === null;
    if (time !== null) {
      const row = rowAt(sequence, time);
      const node = state.snapshot.frame.winners[row];
      const own = timeOf(sequence, time, 1);
      const name = `row ${whole(sequence.times[row])}`;
      const place = node < 0 ? "has no node" : `is on node ${node}`;
      words.push(`${own ? `${own} (${name})` : name} ${place}`);
      painter.bold(theme.alert, 2, () => painter.line([x(time + 0.5), 1], [x(time + 0.5), bottom]));
    }
    setText(this.#caption, words.join(" \xB7 "));
  }
  keys() {
    const { states, session } = this.context;
    const state = states.current;
    if (!state) return [];
    const scale = state.scale && keyOfScale(state.layer.caption, state.scale);
    return [h("div.sw-legend", {}, scale), keyOfRows(session, state)];
  }
  /** One column of pixels at a time. The rows that it stands for share its height. */
  #drawRows(painter, { snapshot, colors, rows, column: labels }, { selected, hover }) {
    const { winners } = snapshot.frame;
    const across = painter.width - 2 * INSET;
    const top = rows ? LABEL_BAND + 2 : 0;
    const height = painter.height - AXIS - top;
    const lit = selected || hover >= 0;
    for (let column = 0; column < across; column++) {
      const first = Math.floor(column * winners.length / across);
      const last = Math.max(first + 1, Math.floor((column + 1) * winners.length / across));
      const band = (color, y, tall2, alpha = 1) => painter.fill(color, () => painter.ctx.rect(INSET + column, y, 1, tall2), alpha);
      const stack = (colorOf2, from, tall2, alpha = 1) => {
        const counts = /* @__PURE__ */ new Map();
        for (let row = first; row < last; row++)
          counts.set(colorOf2(row), (counts.get(colorOf2(row)) ?? 0) + 1);
        let y = from;
        for (const [color, n] of [...counts].sort()) {
          band(color, y, tall2 * n / (last - first), alpha);
          y += tall2 * n / (last - first);
        }
      };
      if (rows) stack((row) => rows.colors[row].css, 0, LABEL_BAND);
      stack((row) => colors[winners[row]]?.css ?? painter.theme.empty, top, height, lit ? 0.2 : 1);
      if (!lit) continue;
      const active = winners.subarray(first, last).filter((node) => node >= 0 && (selected?.[node] || node === hover));
      const tall = active.length && Math.max(3, height * active.length / (last - first));
      band(painter.theme.ink, top + height - tall, tall);
    }
    if (!rows || labels?.kind !== "category") return;
    const sizes = /* @__PURE__ */ new Map();
    for (const code of labels.codes) sizes.set(code, (sizes.get(code) ?? 0) + 1);
    const width = across / winners.length;
    labels.codes.forEach((code, row) => {
      if (width >= EVENT || (sizes.get(code) ?? 0) * width > 3 * EVENT) return;
      const left = Math.round(INSET + (row + 0.5) * width - EVENT / 2);
      painter.fill(rows.colors[row].css, () => painter.ctx.rect(left, 0, EVENT, LABEL_BAND));
    });
  }
};

// js/tabs/pager.ts
var Pager = class {
  el;
  page = 0;
  #noun;
  #text = h("span");
  #buttons;
  #last = 0;
  constructor(noun, turned) {
    this.#noun = noun;
    const turn = (by) => () => {
      this.page = Math.max(0, Math.min(this.#last, this.page + by));
      turned();
    };
    this.#buttons = [
      button(`previous-${noun}`, "\u2039", `Previous ${noun}`, turn(-1)),
      button(`next-${noun}`, "\u203A", `Next ${noun}`, turn(1))
    ];
    for (const one of this.#buttons) one.ariaLabel = one.title;
    this.el = h("span.sw-pager", { hidden: "" }, this.#buttons[0], this.#text, this.#buttons[1]);
  }
  show({ first, total, perPage }) {
    this.#last = Math.max(0, Math.ceil(total / perPage) - 1);
    this.page = Math.min(this.page, this.#last);
    this.el.hidden = total <= perPage;
    const range = `${whole(first + 1)}\u2013${whole(Math.min(total, first + perPage))}`;
    setText(this.#text, `${this.#noun} ${range} of ${whole(total)}`);
    this.#buttons[0].ariaDisabled = String(this.page === 0);
    this.#buttons[1].ariaDisabled = String(this.page === this.#last);
  }
  /** Show the current page of a list that is held here, and return its positions. */
  slice(total, perPage) {
    const first = perPage * Math.max(0, Math.min(this.page, Math.ceil(total / perPage) - 1));
    this.show({ first, total, perPage });
    return Array.from({ length: Math.min(perPage, total - first) }, (_, i) => first + i);
  }
};

// js/tabs/tab.ts
var Tab = class {
  el;
  context;
  bar = h("div.sw-bar");
  width = 0;
  #line = h("p.sw-line", { role: "status" });
  constructor(context, name) {
    this.context = context;
    this.el = h("section.sw-tab", { "data-panel": name, role: "tabpanel" }, this.bar, this.#line);
    const observer = new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      context.session.repaint();
    });
    observer.observe(this.el);
    context.signal.addEventListener("abort", () => observer.disconnect());
  }
  get isLive() {
    return this.context.session.link.kernel() === "live";
  }
  /** Say why a command failed, if one did, and else `text`. */
  say(text) {
    const { notice } = this.context.session.store;
    setText(this.#line, notice || text);
    this.#line.classList.toggle("sw-alert", Boolean(notice));
  }
  /** Why a question about the current run has no answer. */
  whyNot(question2) {
    const { session } = this.context;
    const { status } = session.store;
    if (!question2) return status?.state === "error" ? status.text : "Shown when training ends.";
    return session.questions.failure(question2) || waiting(session);
  }
  send(command) {
    const { session } = this.context;
    session.store.notice = "";
    session.link.send(command);
    session.repaint();
  }
  /** A button that has Python make a file, and saves it. */
  downloader(action, text, help, request) {
    const { session } = this.context;
    const element = button(action, text, help, async () => {
      if (element.ariaBusy) return;
      Object.assign(element, { ariaBusy: "true", textContent: "Writing\u2026" });
      const { name, bytes, error } = await session.downloads.request(request());
      Object.assign(element, { ariaBusy: null, textContent: text });
      session.store.notice = error;
      session.changed();
      if (bytes) save(name, bytes);
    });
    return element;
  }
};
function save(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  const link = h("a", { download: name, href, hidden: "" });
  document.body.append(link);
  link.click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 6e4);
}
function refill(parent, ...children) {
  const before = parent.querySelector(":focus");
  if (before) before.onchange = null;
  const input = before instanceof HTMLInputElement ? before : null;
  const typed = input?.dataset.typing ? input.value : null;
  const [start, end] = [input?.selectionStart ?? null, input?.selectionEnd ?? null];
  parent.replaceChildren(...children);
  const twin = [...parent.querySelectorAll("[data-key]")].find(
    (one) => one.dataset.key === before?.dataset.key
  );
  twin?.focus({ preventScroll: true });
  if (!(twin instanceof HTMLInputElement)) return;
  if (typed !== null) {
    twin.value = typed;
    twin.dataset.typing = "true";
  }
  if (start !== null) twin.setSelectionRange(start, end);
}
function field(attributes, commit) {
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

// js/tabs/columns.ts
var TRANSFORMS = [null, "log", "sqrt", "rank", "asinh"];
var PERIODS = [7, 12, 24, 360];
var HEADINGS = ["train on", "kind", "values", "gaps", "weight", "transform"];
var ColumnsTab = class extends Tab {
  #search = h("input.sw-field", { type: "search", placeholder: "Find a column" });
  #categories = h("input", { type: "checkbox", "data-control": "all-categories" });
  #categoriesText = h("span");
  #categoriesLabel = h("label.sw-check", { hidden: "" }, this.#categories, this.#categoriesText);
  #pager = new Pager("columns", () => this.context.session.repaint());
  #lines = h("tbody");
  #changed = changeDetector();
  constructor(context) {
    super(context, "columns");
    this.#search.ariaLabel = this.#search.placeholder;
    this.#search.addEventListener("input", () => {
      this.#pager.page = 0;
      context.session.repaint();
    });
    this.#categories.addEventListener(
      "change",
      () => this.send({ type: "switch_categories", on: this.#categories.checked })
    );
    this.bar.append(this.#search, this.#categoriesLabel, this.#pager.el);
    const head = h("tr", {}, ...HEADINGS.map((text) => h("th", {}, text)));
    this.el.append(h("table.sw-table.sw-columns", {}, h("thead", {}, head), this.#lines));
  }
  paint() {
    const { store, questions } = this.context.session;
    if (!store.status) return;
    const options = { search: this.#search.value, page: this.#pager.page };
    const question2 = { kind: "columns", run: store.status.run, options };
    const found = questions.ask(question2);
    this.#lines.inert = this.#categories.disabled = !this.isLive;
    if (!found) {
      const isDue = this.isLive && this.#lines.rows.length && !questions.failure(question2);
      if (!isDue) this.say(this.whyNot(question2));
      return;
    }
    const sample = found.rows < (store.data?.rows ?? 0);
    const basis = sample ? `Values and gaps are those of ${count(found.rows, "drawn row")}.` : "";
    this.say(found.total ? basis : "No column has that in its name.");
    if (!this.#changed(found, store.notice || null) || this.#isAwaited(found)) return;
    this.#pager.show(found);
    const { categories, trainedCategories } = found;
    this.#categoriesLabel.hidden = !categories;
    this.#categories.checked = trainedCategories === categories;
    this.#categories.indeterminate = trainedCategories > 0 && trainedCategories < categories;
    setText(this.#categoriesText, `Include categories (${whole(categories)})`);
    refill(this.#lines, ...found.lines.map((line) => this.#line(line, found.rows)));
  }
  #shown;
  /** Whether only a notice has gone, because a new command is under way. */
  #isAwaited(found) {
    const isSame = found === this.#shown;
    this.#shown = found;
    return isSame && !this.context.session.store.notice;
  }
  #line(line, rows) {
    const { name, gaps, extent: extent2, reason } = line;
    const on = h("input", { type: "checkbox", "data-key": `on ${name}` });
    Object.assign(on, { checked: line.trained, disabled: !line.switchable });
    on.onchange = () => this.send({ type: "switch_column", name, on: on.checked });
    const missing = `${whole(gaps)} of ${count(rows, "row")}`;
    const rest = line.trained ? [h("td", {}, this.#weight(line)), h("td", {}, line.transformable && this.#transform(line))] : [h("td.sw-muted", { colspan: 2, title: reason }, `left out: ${reason}`)];
    return h(
      "tr",
      { "data-column": name },
      h("td", { title: name }, h("label.sw-check", {}, on, h("span", {}, name))),
      h("td.sw-muted", {}, line.kind),
      h("td.sw-muted", { title: extent2 }, histogram(line), h("span", {}, extent2)),
      h("td.sw-muted", { title: missing }, gaps ? exactPercent(gaps / rows) : "none"),
      ...rest
    );
  }
  #weight({ name, weight }) {
    const value = Number(weight.toPrecision(3));
    const attributes = { type: "number", min: 0, step: "any", value, "data-key": `weight ${name}` };
    return field(
      { ...attributes, "aria-label": `Weight of ${name}` },
      (text) => this.send({ type: "weigh_column", name, weight: text === "" ? 1 : Number(text) })
    );
  }
  #transform({ name, transform }) {
    const label = (one) => [one ?? "none"].flat().join(" ");
    const usual = [...TRANSFORMS, ...PERIODS.map((period) => ["cyclic", period])];
    const choices = usual.map(label).includes(label(transform)) ? usual : [...usual, transform];
    const menu = h(
      "select.sw-field",
      { "aria-label": `Transform of ${name}`, "data-key": `transform ${name}` },
      ...choices.map((one) => new Option(label(one)))
    );
    menu.value = label(transform);
    menu.onchange = () => this.send({ type: "transform_column", name, transform: choices[menu.selectedIndex] });
    return menu;
  }
};
function histogram({ bars, kind }) {
  const most = Math.max(...bars);
  const width = Math.min(12, 80 / bars.length);
  const gap = kind === "category" || bars.length < 10 ? 1 : 0.4;
  const shapes = Array.from(bars, (rows, i) => {
    const height = rows && Math.max(1, 16 * rows / most);
    return `M${i * width} 16v${-height}h${width - gap}v${height}z`;
  });
  const attributes = { class: "sw-histogram", viewBox: "0 0 80 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: shapes.join("") }));
}

// js/tabs/rows.ts
var NARROWEST_COLUMN = 104;
var RowsTab = class extends Tab {
  /** The box that finds a row. It lies beside the tabs, so that it is always at hand. */
  search = h("input.sw-field", { type: "search", placeholder: "Find a row" });
  #summary = h("b");
  #down = new Pager("rows", () => this.context.session.repaint());
  #across = new Pager("columns", () => this.context.session.repaint());
  #table = h("table.sw-table.sw-rows");
  #csv;
  #sort = null;
  #wantsFirst = false;
  #changed = changeDetector();
  #rowsChanged = changeDetector();
  #dataChanged = changeDetector();
  #selectionChanged = changeDetector();
  constructor(context) {
    super(context, "rows");
    const { session } = context;
    this.search.ariaLabel = "Find a row by its name; Enter shows it on the map";
    this.search.addEventListener("input", () => session.repaint());
    this.search.addEventListener("keydown", ({ key }) => {
      this.#wantsFirst = key === "Enter" && this.search.value.trim() !== "";
      session.repaint();
    });
    const help = "Download these rows, with all their columns, for a spreadsheet";
    this.#csv = this.downloader("csv", "Save CSV", help, () => ({
      file: "rows",
      epoch: context.states.current?.snapshot.frame.epoch,
      nodes: session.link.get("selected_nodes"),
      search: this.search.value,
      sort: this.#sort
    }));
    this.bar.append(this.#summary, h("span.sw-end", {}, this.#down.el, this.#across.el, this.#csv));
    this.el.append(this.#table);
  }
  paint() {
    const { session, states } = this.context;
    const { link, questions, timeline } = session;
    const snapshot = states.current?.snapshot;
    this.#csv.disabled = !this.isLive || !snapshot;
    if (!snapshot || !this.width) return;
    if (this.#dataChanged(snapshot.data.id)) this.#sort = null;
    const selected = link.get("selected_nodes");
    const isFound = selected.length === 1 && selected[0] === session.found?.node;
    const isNew = this.#selectionChanged(selected.join());
    if (isNew && !isFound && !this.search.matches(":focus")) this.search.value = "";
    const search = this.search.value.trim();
    const nodes = search ? [] : selected;
    if (this.#rowsChanged(nodes.join(), search, this.#sort)) this.#down.page = 0;
    const segments = usesSegments(session) && snapshot.ended && link.get("_segments_revision");
    const width = Math.max(
      1,
      Math.floor(this.width / NARROWEST_COLUMN - (segments === false ? 1 : 2.5))
    );
    const pages = { page: this.#down.page, across: this.#across.page, width };
    const options = { search, sort: this.#sort, segments, ...pages };
    const found = snapshot.ask("rows", { nodes, options });
    const question2 = snapshot.question("rows", { nodes, options });
    const isDue = this.isLive && !timeline.playing && !questions.failure(question2);
    this.#table.classList.toggle("sw-stale", !found);
    if (!found) {
      const reason = timeline.playing ? "Shown when playback stops." : this.whyNot(question2);
      if (!isDue || !this.#table.rows.length) this.say(reason);
      return;
    }
    this.say(snapshot.data.exact ? "" : "Only drawn rows are listed. The CSV has all rows.");
    if (this.#wantsFirst && found.total) this.#locate(found, 0);
    this.#wantsFirst = false;
    if (!this.#changed(found)) return;
    const which = search ? "found" : nodes.length ? "selected" : "in all";
    setText(this.#summary, `${count(found.total, "row")} ${which}`);
    this.#down.show(found);
    this.#across.show({ first: found.firstColumn, total: found.totalColumns, perPage: width });
    this.#fill(found);
  }
  #fill(found) {
    const { columns, segments } = found;
    const head = [
      this.#heading(null, found.title || "row"),
      segments && h("th.sw-segment", {}, "segment"),
      ...columns.map(({ name }) => this.#heading(name, name))
    ];
    const lines2 = found.names.map((name, row) => {
      const help = found.nodes[row] < 0 ? `${name} has no measurement` : `Show ${name} on the map`;
      const locate = button("locate", name, help, () => this.#locate(found, row));
      Object.assign(locate, { disabled: found.nodes[row] < 0 }).dataset.key = `row ${row}`;
      const texts = [
        ...segments ? [segments[row]] : [],
        ...columns.map(({ cells: cells2 }) => cells2[row])
      ];
      return h(
        "tr",
        {},
        h("td", {}, locate),
        ...texts.map((text) => h("td", { title: text }, text))
      );
    });
    refill(this.#table, h("thead", {}, h("tr", {}, ...head)), h("tbody", {}, ...lines2));
  }
  /** A click sorts upwards, then downwards, then not at all. */
  #heading(column, text) {
    const own = this.#sort?.column === column ? this.#sort : null;
    const arrow = own ? own.descending ? "\u2193 " : "\u2191 " : "";
    const sort = button("sort", arrow + text, `Sort by ${text}`, () => {
      this.#sort = own?.descending ? null : { column, descending: own !== null };
      this.context.session.repaint();
    });
    sort.dataset.key = `sort ${JSON.stringify(column)}`;
    return h("th", own ? { "aria-sort": own.descending ? "descending" : "ascending" } : {}, sort);
  }
  #locate({ names, nodes }, row) {
    const { session, states } = this.context;
    const snapshot = states.current?.snapshot;
    if (!snapshot || nodes[row] < 0) return;
    session.found = { frame: snapshot.frame, node: nodes[row], name: names[row] };
    if (this.search.value.trim()) session.select([nodes[row]]);
    session.changed();
  }
};

// js/tabs/segments.ts
var NARROWEST_COLUMN2 = 76;
var STABILITY = "The mean overlap with the best match when the map is trained again on resampled rows";
var SegmentsTab = class extends Tab {
  #number;
  #destination = h("select.sw-field", {
    "data-control": "move",
    "aria-label": "Put the selection in"
  });
  #undo = button("undo", "Undo", "Undo the last edit", () => this.#travel("undo"));
  #redo = button("redo", "Redo", "Make the undone edit again", () => this.#travel("redo"));
  #test = button("test", "Test stability", "Train 20 more maps, which takes a while", () => {
    this.#insisted = this.#subject;
    this.context.session.repaint();
  });
  #list = h("table.sw-table.sw-segments");
  #profile = h("table.sw-table.sw-profile");
  #finding = h("p.sw-line");
  #linePager = new Pager("lines", () => this.context.session.repaint());
  #caption = h("span.sw-muted");
  #pager = new Pager("segments", () => this.context.session.repaint());
  #content;
  #found = null;
  /** The run and revision shown, and those whose slow test was asked for. */
  #subject = "";
  #insisted = "";
  /** The segment that was just made, whose name the user will want to type. */
  #toName = null;
  #changed = changeDetector();
  #selectionChanged = changeDetector();
  constructor(context) {
    super(context, "segments");
    const { link } = context.session;
    const limits = { type: "number", min: 1, "data-control": "n_segments" };
    this.#number = field(limits, (text) => {
      const k = Math.min(Math.max(1, Math.round(Number(text))), Number(this.#number.max));
      link.set("n_clusters", text === "" ? null : k);
    });
    this.#destination.addEventListener("change", () => this.#move());
    const files = [
      this.downloader("report", "Save report", "Download a page to hand over", () => ({
        file: "report"
      })),
      this.downloader("save-segments", "Save file", "Download the segments for segments=", () => ({
        file: "segments"
      }))
    ];
    if (context.host) {
      const number2 = h("label.sw-check", {}, "Number", this.#number);
      const history = h("span", {}, this.#undo, this.#redo);
      this.bar.append(number2, this.#destination, history, h("span.sw-end", {}, ...files));
    }
    const foot = h(
      "div.sw-bar",
      {},
      this.#caption,
      h("span.sw-end", {}, this.#linePager.el, this.#pager.el)
    );
    const list = h("div", {}, this.#list, this.#test, this.#finding);
    this.#content = h("div.sw-halves", {}, list, h("div", {}, this.#profile, foot));
    this.el.append(this.#content);
  }
  paint() {
    const { session } = this.context;
    const { store, questions, link } = session;
    const run = store.status?.state === "done" ? store.current?.run : void 0;
    const question2 = run ? aboutSegments("clusters", run, session) : null;
    const found = question2 && questions.ask(question2);
    const profile = run && questions.ask(aboutSegments("profile", run, session));
    const isDue = Boolean(question2 && this.isLive && !questions.failure(question2));
    this.#number.max = String(
      Math.min(100, (store.current?.run.lattice.positions.length ?? 2) / 2)
    );
    this.#number.disabled = !this.isLive;
    this.#content.classList.toggle("sw-stale", !found?.named && !isDue);
    this.#content.inert = !found?.named && !isDue;
    if (!run || !found?.named) {
      const unnamed = "Only the segments that were on screen have names here.";
      if (!isDue || !this.#found) this.say(found && !isDue ? unnamed : this.whyNot(question2));
      return;
    }
    this.#found = found;
    this.#subject = `${run.id} ${link.get("_segments_revision")}`;
    this.say(found.named.note);
    setText(this.#finding, found.named.finding);
    this.#paintTools(this.#found);
    if (profile?.sizes.length !== found.count + 1) return;
    const insist = this.#insisted === this.#subject ? { insist: true } : {};
    const test = aboutSegments("stability", run, session, insist);
    const stability = questions.ask(test);
    const pending = questions.failure(test) || (this.isLive ? "testing\u2026" : "not tested");
    this.#test.hidden = !this.isLive || stability?.values.length !== 0;
    const across = Math.max(
      2,
      Math.floor(0.74 * this.#profile.offsetWidth / NARROWEST_COLUMN2) - 1
    );
    const inputs = [found, profile, stability, pending, store.notice, across, this.#pager.page];
    if (!this.#changed(...inputs, this.#linePager.page)) return;
    const shown = this.#pager.slice(found.count, across);
    this.#paintList(this.#found, profile, stability, pending);
    this.#paintProfile(this.#found, profile, shown);
  }
  #paintTools({ count: segments, named }) {
    const { link } = this.context.session;
    if (!this.#number.dataset.typing)
      this.#number.value = this.#number.defaultValue = `${segments}`;
    this.#undo.ariaDisabled = String(!named.canUndo || !this.isLive);
    this.#redo.ariaDisabled = String(!named.canRedo || !this.isLive);
    const nodes = link.get("selected_nodes").length;
    if (!this.#selectionChanged(named, nodes)) return;
    this.#destination.disabled = !nodes;
    const prompt = nodes ? `Put ${count(nodes, "selected node")} in\u2026` : "Select nodes to move\u2026";
    const names = named.names.map((name) => new Option(name));
    this.#destination.replaceChildren(new Option(prompt), new Option("a new segment"), ...names);
  }
  #paintList(found, { sizes, shares }, stability, pending) {
    const editable = Boolean(this.context.host);
    const lines2 = found.named.names.map((name2, k) => {
      const value = stability?.values[k]?.toFixed(2) ?? "";
      const verdict = stability ? stability.verdicts[k] ?? "not tested" : pending;
      const tag = verdict === "unstable" ? "td.sw-alert" : "td";
      return h(
        "tr",
        {},
        h(
          "td",
          { title: name2 },
          h("div.sw-check", {}, this.#badge(found, k), editable ? this.#name(name2, k) : name2)
        ),
        h("td", {}, whole(sizes[k])),
        h("td.sw-muted", {}, shares[k]),
        h(tag, { title: verdict }, `${value} ${verdict}`),
        editable && h("td", {}, found.count > 1 && this.#merger(found.named.names, k))
      );
    });
    const head = ["segment", "rows", ""].map((text) => h("th", {}, text));
    head.push(h("th", { title: STABILITY }, "stability"), ...editable ? [h("th")] : []);
    refill(this.#list, h("thead", {}, h("tr", {}, ...head)), h("tbody", {}, ...lines2));
    const made = found.named.names.indexOf(this.#toName ?? "");
    if (made < 0) return;
    this.#toName = null;
    const name = lines2[made].querySelector("input");
    if (this.#undo.matches(":focus")) name?.focus();
    if (name?.matches(":focus")) name.select();
  }
  #paintProfile({ named, count: all }, profile, shown) {
    const head = shown.map(
      (k) => h("th", { title: named.names[k] }, h("span", {}, swatch(this.#color(k)), named.names[k]))
    );
    const lines2 = this.#linePager.slice(profile.lines.length, profile.perPage).map((line) => {
      const { name, cells: cells2, salience } = profile.lines[line];
      const tinted = shown.map((k) => {
        const cell = h("td", { title: cells2[k] }, cells2[k]);
        const strength = Math.min(0.5, 0.3 * Math.abs(salience[k]));
        cell.style.background = `rgb(${salience[k] > 0 ? "230 120 50" : "60 135 200"} / ${strength})`;
        return cell;
      });
      return h(
        "tr",
        {},
        h("td", { title: name }, name),
        ...tinted,
        h("td.sw-muted", {}, cells2[all])
      );
    });
    this.#profile.replaceChildren(
      h("thead", {}, h("tr", {}, h("th", {}, "mean or share"), ...head, h("th", {}, "all rows"))),
      h("tbody", {}, ...lines2)
    );
    const some = profile.isCut ? "These are the most telling lines. " : "";
    const drawn = this.context.session.store.data?.exact ? "" : " Drawn rows only.";
    const key = `Orange is above all rows, blue below.${drawn}`;
    setText(this.#caption, some + key);
  }
  #color(k) {
    return this.context.states.current?.palette.cluster(k).css ?? "";
  }
  #badge({ groups, named }, k) {
    const nodes = () => nodesWhere(groups.length, (node) => groups[node] === k);
    const badge = button(
      "select-segment",
      swatch(this.#color(k)),
      `Select ${named.names[k]}`,
      (event) => this.context.session.select(nodes(), event.shiftKey)
    );
    badge.dataset.key = `select ${k}`;
    return badge;
  }
  #name(name, k) {
    const attributes = { value: name, "aria-label": `Name of segment ${k + 1}` };
    return field(
      { ...attributes, "data-key": `name ${k}` },
      (text) => this.#edit("rename", { [name]: text.trim() })
    );
  }
  #merger(names, k) {
    const others = names.filter((_, other) => other !== k);
    const menu = h(
      "select.sw-field",
      { "aria-label": `Merge ${names[k]}`, "data-key": `merge ${k}` },
      new Option("Merge\u2026"),
      ...others.map((name) => new Option(`into ${name}`))
    );
    menu.onchange = () => this.#edit("merge", others[menu.selectedIndex - 1], names[k]);
    return menu;
  }
  #move() {
    const { session } = this.context;
    const names = this.#found?.named.names ?? [];
    let fresh = names.length + 1;
    while (names.includes(`segment ${fresh}`)) fresh++;
    const to = names[this.#destination.selectedIndex - 2] ?? `segment ${fresh}`;
    this.#edit("move", session.link.get("selected_nodes"), to);
    this.#toName = names.includes(to) ? null : to;
    this.#undo.focus();
    session.select([]);
  }
  #edit(action, ...given) {
    this.send({ type: "edit_segments", action, arguments: given });
  }
  #travel(action) {
    const source = action === "undo" ? this.#undo : this.#redo;
    if (source.ariaDisabled !== "true") this.send({ type: "edit_segments", action });
  }
};

// js/tabs/target.ts
var PER_PAGE = 8;
var RELEVANCE = "A column's share of what the trained columns say about the target; not a cause.";
var TargetTab = class extends Tab {
  #score = h("div.sw-score");
  #method = h("p.sw-line");
  #relevance = h("table.sw-table.sw-relevance");
  #pager = new Pager("columns", () => this.context.session.repaint());
  #changed = changeDetector();
  constructor(context) {
    super(context, "target");
    const foot = h("div.sw-bar", {}, h("span.sw-muted", {}, RELEVANCE), this.#pager.el);
    const halves = [h("div", {}, this.#score, this.#method), h("div", {}, this.#relevance, foot)];
    this.el.append(h("div.sw-halves", {}, ...halves));
  }
  #opener(name) {
    const { link } = this.context.session;
    const show = () => link.set("layer", layerOfColumn(name));
    const opener2 = button("show-column", name, `Show ${name} on the map`, show);
    opener2.dataset.key = name;
    return opener2;
  }
  paint() {
    const { store, questions } = this.context.session;
    const run = store.status?.state === "done" ? store.status.run : null;
    const ofRelevance = run === null ? null : { kind: "relevance", run };
    const ofScore = run === null ? null : { kind: "score", run };
    const relevance = ofRelevance && questions.ask(ofRelevance);
    const score = ofScore && questions.ask(ofScore);
    setText(this.#method, score?.method ?? `Score on held-out rows: ${this.whyNot(ofScore)}`);
    if (!this.#changed(relevance, score, this.#pager.page)) return;
    const head = [`predicting ${store.data?.target}`, "held out", "baseline"];
    this.#score.replaceChildren(table(head, score?.lines ?? []));
    const { names, shares } = relevance ?? { names: [], shares: [] };
    const lines2 = this.#pager.slice(names.length, PER_PAGE).map((k) => {
      const bar = h("div.sw-share");
      bar.style.width = `${100 * shares[k] / shares[0]}%`;
      const cells2 = [exactPercent(shares[k]), bar].map((content) => h("td", {}, content));
      return h("tr", {}, h("td", {}, this.#opener(names[k])), ...cells2);
    });
    const total = relevance?.total ?? 0;
    const column = names.length < total ? `top ${names.length} of ${total} columns` : "column";
    const headings = [column, "relevance", ""].map((text) => h("th", {}, text));
    refill(this.#relevance, h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...lines2));
  }
};

// js/tabs/tabs.ts
var TITLES = { target: "Target", columns: "Columns", segments: "Segments", rows: "Rows" };
var Tabs = class {
  el = h("div.sw-tabs");
  panes;
  #context;
  #buttons = /* @__PURE__ */ new Map();
  #rows;
  #open = "overview";
  #dataChanged = changeDetector();
  constructor(context) {
    const { host } = context;
    this.#context = context;
    this.#rows = host && new RowsTab(context);
    this.panes = {
      target: new TargetTab(context),
      ...host && { columns: new ColumnsTab(context) },
      segments: new SegmentsTab(context),
      ...this.#rows && { rows: this.#rows }
    };
    this.#add("overview", h("span.sw-wide", {}, "Convergence \xB7 "), "Selection");
    for (const [name, pane] of Object.entries(this.panes)) {
      pane.el.ariaLabel = TITLES[name];
      this.#add(name, pane.el.ariaLabel);
    }
    const list = h("div", { role: "tablist" }, ...this.#buttons.values());
    list.addEventListener("keydown", (event) => this.#walk(event));
    this.el.append(list, this.#rows?.search ?? "");
    this.#rows?.search.addEventListener("input", () => this.#show("rows"));
  }
  paint() {
    const { session, host } = this.#context;
    const { data, current } = session.store;
    if (data && this.#dataChanged(data.id)) {
      const question2 = current && aboutSegments("profile", current.run, session);
      const hasSegments = Boolean(host || question2 && session.questions.ask(question2, false));
      this.#button("target").hidden = data.target === null;
      this.#button("segments").hidden = !hasSegments;
      this.el.hidden = !hasSegments && data.target === null;
      if (data.target !== null) this.#open = "target";
      else if (!host && hasSegments) this.#open = "segments";
    }
    if (this.#rows) this.#rows.search.hidden = !data?.hasRowNames && this.#open !== "rows";
    for (const [name, button2] of this.#buttons) {
      const isOpen = name === this.#open;
      if (button2.ariaSelected !== String(isOpen))
        Object.assign(button2, { ariaSelected: String(isOpen), tabIndex: isOpen ? 0 : -1 });
      const pane = this.panes[name];
      if (pane) pane.el.hidden = !isOpen;
    }
    this.el.dataset.open = this.#open;
    this.panes[this.#open]?.paint();
  }
  #button(name) {
    return this.#buttons.get(name);
  }
  #add(name, ...content) {
    const button2 = h("button", { type: "button", role: "tab", "data-action": name }, ...content);
    button2.hidden = name === "target";
    button2.addEventListener("click", () => {
      this.#show(name);
      if (name === "segments") this.#context.session.link.set("layer", "clusters");
    });
    this.#buttons.set(name, button2);
  }
  #show(name) {
    this.#open = name;
    this.#context.session.repaint();
  }
  /** Arrows move the focus along the tabs, and Enter or Space opens one. */
  #walk(event) {
    const buttons = [...this.#buttons.values()].filter((button2) => !button2.hidden);
    const at2 = buttons.indexOf(event.target);
    const to = { ArrowLeft: at2 - 1, ArrowRight: at2 + 1, Home: 0, End: -1 }[event.key];
    if (to === void 0) return;
    event.preventDefault();
    buttons.at(to % buttons.length)?.focus();
  }
};

// js/theme.ts
var LIGHT = {
  name: "light",
  paper: "#ffffff",
  ink: "#1d2430",
  muted: "#5d6778",
  line: "#d9dee6",
  empty: "#eef0f4",
  accent: "#1766c2",
  alert: "#c8321e",
  point: "#6f8fb3"
};
var DARK = {
  name: "dark",
  paper: "#15181d",
  ink: "#e6e9ee",
  muted: "#9da7b5",
  line: "#353c47",
  empty: "#262b33",
  accent: "#6cb2ff",
  alert: "#ff8069",
  point: "#7d9cc0"
};
function themeBehind(element) {
  const { classList } = document.body;
  const contrast = classList.contains("vscode-high-contrast") && !classList.contains("vscode-high-contrast-light");
  if (contrast || classList.contains("vscode-dark")) return DARK;
  for (let at2 = element; at2; at2 = parentOf(at2)) {
    const [brightness, alpha] = measure(getComputedStyle(at2).backgroundColor);
    if (alpha > 0.5) return brightness < 0.5 ? DARK : LIGHT;
  }
  return measure(getComputedStyle(element).color)[0] > 0.5 ? DARK : LIGHT;
}
function applyTheme(root, { name, ...colors }) {
  root.dataset.theme = name;
  root.style.colorScheme = name;
  for (const [key, color] of Object.entries(colors)) root.style.setProperty(`--sw-${key}`, color);
}
function parentOf(element) {
  return element.parentElement ?? element.getRootNode().host ?? null;
}
var pixel;
function measure(color) {
  pixel ??= h("canvas", { width: 1, height: 1 }).getContext("2d", {
    willReadFrequently: true
  });
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = color || "transparent";
  pixel.fillRect(0, 0, 1, 1);
  const [r, g, b, alpha] = pixel.getImageData(0, 0, 1, 1).data;
  return [(0.3 * r + 0.59 * g + 0.11 * b) / 255, alpha / 255];
}

// js/view.ts
var POLL_MS = 400;
function showView(el, session, host) {
  const removal = new AbortController();
  const context = {
    session,
    host,
    states: new RenderStates(),
    theme: themeBehind(el),
    signal: removal.signal
  };
  const view = new View(context);
  el.append(view.el);
  session.watch(() => view.paint(), removal.signal);
  const claimKey = ({ target, key, ctrlKey, metaKey, shiftKey }) => {
    if (!(target instanceof Element && view.el.contains(target))) return;
    const forHost = ctrlKey || metaKey || shiftKey && key === "Enter";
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
    if (view.el.dataset.kernel === "lost") session.link.send({ type: "resend" });
    view.el.dataset.kernel = session.link.kernel();
    session.changed();
  };
  poll();
  let timer;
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
var View = class {
  el = h("div.somwidget", {
    "data-state": "training"
  });
  visible = true;
  #context;
  #parts;
  #pinnedPanels;
  #scene;
  #selection;
  #message = h("p.sw-message", { role: "alert" });
  constructor(context) {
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
      ...this.#scene ? [this.#scene] : [],
      new MapPanel(context),
      new StripPanel(context),
      new Transport(context),
      tabs,
      new ConvergencePanel(context),
      this.#selection,
      new StepPanel(context)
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
      footer.el
    );
  }
  paint() {
    const { session, states } = this.#context;
    const { store, timeline } = session;
    const { dataset } = this.el;
    dataset.state = store.status?.state ?? "training";
    if (!this.visible && timeline.playing) return;
    states.update(session);
    this.el.classList.toggle("sw-comparing", store.pinned !== null);
    for (const { el } of this.#pinnedPanels) el.hidden = !store.pinned;
    this.#selection.el.hidden = store.step !== null;
    const waiting2 = session.link.kernel() === "dead" ? "" : store.status?.text ?? "Starting\u2026";
    setText(this.#message, dataset.state === "error" || !states.current ? waiting2 : "");
    for (const part of this.#parts) {
      if (this.visible || part !== this.#scene) part.paint();
    }
    const snapshot = states.current?.snapshot;
    if (snapshot) Object.assign(dataset, { run: snapshot.run.id, epoch: snapshot.frame.epoch });
    else delete dataset.epoch;
    dataset.playing = String(timeline.playing);
  }
};

// js/widget.ts
var widget_default = () => {
  let session;
  let host;
  return {
    initialize({ model }) {
      host = new Host(model);
      session = new Session(host.link());
      const id = session.store.setup?.id;
      if (id) host.adopt(id, () => session.link.send({ type: "resend" }));
      if (id) host.hasPicture(id).then((has) => has && host.link().send({ type: "send_pictures" }));
      return () => session.close();
    },
    render: ({ el }) => showView(el, session, host)
  };
};
async function openPage(el, encoded) {
  const zipped = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
  const stream = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const split = bytes.indexOf(10);
  const traits = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  traits._replay.buffer = bytes.subarray(split + 1);
  showView(el, new Session(detachedLink(traits)), null);
}
export {
  widget_default as default,
  openPage
};
