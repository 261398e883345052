/** A viewpoint that circles the origin with y up. */

const QUARTER_TURN = Math.PI / 2 - 0.01;

export class Orbit {
  yaw = 0;
  pitch = 0;
  zoom = 1;
  #home = [0, 0];

  /** Make a viewpoint the one to return to, and go there if it is new. */
  setHome(yaw: number, pitch: number): void {
    if (yaw === this.#home[0] && pitch === this.#home[1]) return;
    this.#home = [yaw, pitch];
    this.reset();
  }

  reset(): void {
    [this.yaw, this.pitch] = this.#home;
    this.zoom = 1;
  }

  /** Turn as if the scene were dragged by so many pixels. */
  drag(dx: number, dy: number): void {
    this.yaw -= dx / 110;
    this.pitch = Math.max(-QUARTER_TURN, Math.min(QUARTER_TURN, this.pitch + dy / 110));
  }

  magnify(factor: number): void {
    this.zoom = Math.max(0.4, Math.min(12, this.zoom * factor));
  }

  get flat(): boolean {
    return this.yaw === 0 && this.pitch === 0;
  }

  get key(): string {
    return [this.yaw, this.pitch, this.zoom].join();
  }

  /** The unit vector towards the viewer. */
  get eye(): [number, number, number] {
    const level = Math.cos(this.pitch);
    return [Math.sin(this.yaw) * level, Math.sin(this.pitch), Math.cos(this.yaw) * level];
  }

  /** Points as the viewer has them: x to the right, y up, z towards the viewer. */
  turn(points: ArrayLike<number>): Float32Array {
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
}

/** Put turned points on the screen, as seen from `distance`. Those behind the viewer get NaN. */
export function inPerspective(
  turned: Float32Array,
  { width, height }: { width: number; height: number },
  fieldOfView: number,
  distance: number,
): Float32Array {
  const screen = turned.slice();
  const focus = height / 2 / Math.tan(fieldOfView / 2);
  for (let i = 0; i < screen.length; i += 3) {
    const scale = focus / (distance - screen[i + 2]);
    screen[i] = scale > 0 ? width / 2 + scale * screen[i] : Number.NaN;
    screen[i + 1] = height / 2 - scale * screen[i + 1];
  }
  return screen;
}

/** The points that lie within `bounds`, which leaves out gaps and wild values. */
export function within(points: Float32Array, bounds: number[]): Float32Array {
  const kept: number[] = [];
  const fits = (at: number, axis: number) =>
    points[at + axis] >= bounds[axis] && points[at + axis] <= bounds[axis + 3];
  for (let i = 0; i < points.length; i += 3) {
    if (fits(i, 0) && fits(i, 1) && fits(i, 2)) kept.push(points[i], points[i + 1], points[i + 2]);
  }
  return Float32Array.from(kept.length ? kept : bounds);
}
