/** What the 3D panel draws with: pythreejs where the host has it, and else a plain canvas. */

import type { Orbit } from "../draw/orbit";

export type ObjectName = "surface" | "wire" | "points";

export interface SceneObject {
  visible: boolean;
  geometry: { setDrawRange(start: number, count: number): void };
  material: { opacity: number };
}

export interface SceneRenderer {
  /** From the top of the view to its bottom, in radians. */
  readonly fieldOfView: number;
  /** If not, a still scene is rendered again at twice the size. */
  readonly isAntialiased: boolean;
  object(name: ObjectName): SceneObject;
  /** Give an object its vertex attributes, and the indices that join them. */
  fill(name: ObjectName, attributes: Record<string, Float32Array>, index?: Uint32Array): void;
  render(width: number, height: number, orbit: Orbit, distance: number): void;
}
