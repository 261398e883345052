/** What Python has sent so far. */

import type { Data, Frame, Lattice, Message, Overlay, Run, Setup, Status, Step } from "../protocol";

/** A run with the frames that have arrived, in order of epoch. */
export interface Recording {
  run: Run;
  frames: Frame[];
}

export class Store {
  setup: Setup | null = null;
  data: Data | null = null;
  current: Recording | null = null;
  pinned: Recording | null = null;
  status: Status | null = null;
  overlay: Overlay | null = null;
  step: Step | null = null;
  notice = "";
  /** Whether the kernel has gone, so that no more frames will come. */
  disconnected = false;
  #gap = false;
  #points: Float32Array = new Float32Array();

  apply(message: Message): void {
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
        // Most settings leave the rows where they are; the same array spares drawing them again.
        if (equal(message.points, this.#points)) message.points = this.#points;
        this.#points = message.points;
        // What has been worked out for a lattice, and its buffers in WebGL, are kept in the same way.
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
        // Frames of settings that no longer hold are never shown.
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
  get intact(): boolean {
    return (
      !this.#gap && this.status !== null && (this.current?.frames.length ?? 0) >= this.status.frames
    );
  }

  get training(): boolean {
    return !this.disconnected && (this.status?.state ?? "training") === "training";
  }
}

function equal(a: ArrayLike<number>, b: ArrayLike<number>): boolean {
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return a.length === b.length;
}

function isSameLattice(a: Lattice, b: Lattice): boolean {
  const parts = ["positions", "edges", "outlines"] as const;
  return !a.wrap === !b.wrap && parts.every((part) => equal(a[part], b[part]));
}

/** The frames on either side of `epoch`, and how far it lies from the first to the second. */
export function between(frames: Frame[], epoch: number): [Frame, Frame, number] {
  const index = frames.findIndex((frame) => frame.epoch >= epoch);
  const after = frames[index < 0 ? frames.length - 1 : index];
  if (index <= 0 || after.epoch === epoch) return [after, after, 0];
  const before = frames[index - 1];
  return [before, after, (epoch - before.epoch) / (after.epoch - before.epoch)];
}

export function nearest(frames: Frame[], epoch: number): Frame {
  const [before, after, share] = between(frames, epoch);
  return share <= 0.5 ? before : after;
}
