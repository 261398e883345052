import { button, changeDetector, h, icon, setPressed, setText } from "../dom";
import { whole } from "../format";
import type { Context, Part } from "../panels/panel";
import { readings } from "../state/readings";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const KEY_STEPS: Record<string, -1 | 1> = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
};

/** Play, pause, step and scrub, with the numbers of the epoch shown. */
export class Transport implements Part {
  readonly el: HTMLElement;
  #context: Context;
  #play: HTMLButtonElement;
  #pin: HTMLButtonElement;
  #step: HTMLButtonElement;
  #slider = h("input", {
    type: "range",
    min: 0,
    max: 0,
    "data-control": "epoch",
    "aria-label": "Epoch",
  });
  #epoch = h("span.sw-epoch");
  #measures = h("span.sw-readings");
  #playingChanged = changeDetector();
  #readingsChanged = changeDetector();

  constructor(context: Context) {
    const { session, host } = context;
    const { timeline, link, store } = session;
    this.#context = context;
    const move = (direction: -1 | 1) => session.seek(timeline.neighbor(direction));
    this.#play = button("play", icon("play"), "Play", () => session.togglePlay());
    this.#slider.addEventListener("input", () => session.seek(this.#slider.valueAsNumber));
    this.#slider.addEventListener("keydown", (event) => {
      // A long run keeps only some epochs, so a key moves by one frame.
      if (!KEY_STEPS[event.key]) return;
      event.preventDefault();
      move(KEY_STEPS[event.key]);
    });
    const options = SPEEDS.map((value) => h("option", { value }, `${value}×`));
    const speed = h(
      "select.sw-menu",
      { "data-control": "speed", "aria-label": "Playback speed" },
      ...options,
    );
    speed.value = String(timeline.speed);
    speed.addEventListener("change", () => {
      timeline.speed = Number(speed.value);
    });
    this.#pin = button("pin", "Pin", "Keep this run, to compare it with the next", () =>
      link.send({ type: store.pinned ? "unpin" : "pin" }),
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
        speed,
      ),
      h(
        "div.sw-readout",
        {},
        this.#epoch,
        this.#measures,
        host && h("span.sw-lecture", {}, this.#pin, this.#step),
      ),
    );
  }

  paint(): void {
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
    // A map that was opened already fitted has one frame only.
    for (const control of this.el.querySelectorAll<HTMLInputElement>(".sw-playback > *"))
      control.disabled = start === end;
    const along = (at: number) => `${(100 * (at - start)) / (end - start || 1)}%`;
    this.#slider.style.setProperty("--sw-shown", along(timeline.epoch));
    this.#slider.style.setProperty("--sw-reached", along(reached));

    const { step } = store;
    const stopped = timeline.stopped ? ", stopped" : "";
    const within =
      step &&
      `epoch ${step.epoch}, row ${whole(step.position + 1)} of ${whole(store.data?.rows ?? 0)}`;
    setText(this.#epoch, snapshot ? (within ?? `epoch ${epoch}/${end}${stopped}`) : "");
    this.#epoch.classList.toggle("sw-alert", timeline.stopped);
    const lines = snapshot && !step ? readings(snapshot, pinned) : [];
    if (this.#readingsChanged(JSON.stringify(lines))) {
      const spans = lines.map(({ run, text, help }) =>
        h("span", { title: help }, run && h("b", {}, `${run}  `), text),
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
}
