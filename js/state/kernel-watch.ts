/** Notices when the kernel does not answer, as while it runs another cell. */

/** Most commands have been answered by now, and a run of them costs one ping. */
const PING_MS = 350;
const PATIENCE_MS = 400;

export class KernelWatch {
  waiting = false;
  #ping: () => void;
  #changed: () => void;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(ping: () => void, changed: () => void) {
    this.#ping = ping;
    this.#changed = changed;
  }

  /** Something has been sent that the kernel must act on. */
  expect(): void {
    this.#timer ??= setTimeout(() => {
      this.#ping();
      this.#timer = setTimeout(() => this.#wait(8 * PATIENCE_MS), PATIENCE_MS);
    }, PING_MS);
  }

  /** The kernel has come to the ping, and so to everything sent before it. */
  answered(): void {
    this.close();
    if (!this.waiting) return;
    this.waiting = false;
    this.#changed();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** The answer may have been lost, so ask again, ever less often. */
  #wait(delay: number): void {
    this.waiting = true;
    this.#changed();
    this.#timer = setTimeout(() => {
      this.#ping();
      this.#wait(2 * delay);
    }, delay);
  }
}
