/** A frame that takes longer than this is followed by a pause. */
const SMOOTH_MS = 16;
const LONGEST_PAUSE_MS = 150;

/**
 * Schedules animation frames. Where painting is slow, frames painted back to back would starve
 * the page of the time it needs to receive messages, and a moved slider would answer seconds late.
 */
export class FrameScheduler {
  #paint: (now: number) => void;
  #frame = 0;
  #pause?: ReturnType<typeof setTimeout>;
  #painting = false;
  #wanted = false;
  #readyAt = 0;

  constructor(paint: (now: number) => void) {
    this.#paint = paint;
  }

  /** Paint in the next animation frame: someone is waiting for it. */
  now(): void {
    clearTimeout(this.#pause);
    this.#pause = undefined;
    this.#frame ||= requestAnimationFrame((time) => this.#run(time));
  }

  /** Paint once the page has had time for other things. */
  soon(): void {
    this.#wanted = this.#painting;
    if (this.#painting || this.#frame || this.#pause !== undefined) return;
    const wait = this.#readyAt - performance.now();
    if (wait > 0) this.#pause = setTimeout(() => this.now(), wait);
    else this.now();
  }

  /** Put off the next frame, unless someone asks for one `now`. */
  hold(milliseconds: number): void {
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#pause);
    this.#frame = 0;
    this.#pause = setTimeout(() => this.now(), milliseconds);
  }

  #run(time: number): void {
    const began = performance.now();
    this.#frame = 0;
    this.#painting = true;
    // This fires once the browser has rendered the frame too.
    setTimeout(() => {
      const cost = performance.now() - began;
      this.#readyAt = performance.now() + (cost > SMOOTH_MS ? Math.min(cost, LONGEST_PAUSE_MS) : 0);
      this.#painting = false;
      if (this.#wanted) this.soon();
    });
    this.#paint(time);
  }
}
