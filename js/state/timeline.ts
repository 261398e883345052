/** The playback clock. It needs nothing but the frames that have arrived. */

import { nearest, type Store } from "./store";

const SECONDS_PER_RUN = 3;
const SECONDS_FAST_FORWARD = 1.2;
const SLOWEST_EPOCHS_PER_SECOND = 4;

export class Timeline {
  /** Where playback stands, in epochs; between two frames while it plays. */
  position = 0;
  playing = false;
  speed = 1;
  /** Set for the playback with which an explorer opens, since its reader wants the map. */
  fastForward = false;
  #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  get start(): number {
    return this.#store.current?.frames[0]?.epoch ?? 0;
  }

  /** The last epoch that can be shown now. A pinned run may be the longer one. */
  get reached(): number {
    const { current, pinned, training } = this.#store;
    const own = current?.frames.at(-1)?.epoch ?? 0;
    return training ? own : Math.max(own, pinned?.frames.at(-1)?.epoch ?? 0);
  }

  /** The last epoch that there will be, or that a stopped run was meant to have. */
  get end(): number {
    const { current, status } = this.#store;
    return status?.state === "done"
      ? this.reached
      : Math.max(current?.run.epochs ?? 0, this.reached);
  }

  /** Whether the run was cut short, by an error or by the loss of its kernel. */
  get stopped(): boolean {
    return !this.#store.training && this.#store.status?.state !== "done";
  }

  /** The epoch to draw: `position`, on a frame unless playing. */
  get epoch(): number {
    const frames = this.#frames();
    if (!frames.length) return 0;
    return this.playing
      ? Math.min(this.position, this.reached)
      : nearest(frames, this.position).epoch;
  }

  pauseAt(epoch: number): void {
    this.playing = false;
    this.position = epoch;
  }

  play(): void {
    const atEnd = this.position >= (this.stopped ? this.reached : this.end);
    this.position = atEnd ? this.start : this.epoch;
    this.playing = true;
    this.fastForward = false;
  }

  /** The epoch of the frame before or after the one shown. */
  neighbor(direction: -1 | 1): number {
    const frames = this.#frames();
    if (!frames.length) return 0;
    const shown = nearest(frames, this.epoch);
    return (frames[frames.indexOf(shown) + direction] ?? shown).epoch;
  }

  advance(seconds: number): void {
    const pace = Math.max(
      SLOWEST_EPOCHS_PER_SECOND,
      this.end / (this.fastForward ? SECONDS_FAST_FORWARD : SECONDS_PER_RUN),
    );
    this.position = Math.min(this.position + seconds * pace * this.speed, this.reached);
    if (!this.#store.training && this.position >= this.reached) this.playing = false;
  }

  #frames() {
    const { current, pinned } = this.#store;
    const own = current?.frames ?? [];
    const last = own.at(-1)?.epoch;
    if (last === undefined || this.reached === last) return own;
    return own.concat(pinned?.frames.filter((frame) => frame.epoch > last) ?? []);
  }
}
