/** Stands in for pythreejs, with the camera and lights of somwidget/explorer/jupyter/scene.py. */

import { h } from "../dom";
import { inPerspective, type Orbit } from "../draw/orbit";
import { Raster, signedArea, type Vertex } from "../draw/raster";
import type { ObjectName, SceneObject, SceneRenderer } from "./scene-renderer";

const AMBIENT = 0.3;
const LAMP = 0.85;
/** The unit vector to the lamp, as the viewer has it. */
const TO_LAMP = [-0.55, 0.68, 0.48];

class Drawable implements SceneObject {
  visible = false;
  material = { opacity: 1 };
  attributes: Record<string, Float32Array> = {};
  index: Uint32Array = new Uint32Array();
  count = 0;
  geometry = {
    setDrawRange: (_start: number, count: number) => {
      this.count = count;
    },
  };
}

export class CanvasScene implements SceneRenderer {
  readonly fieldOfView = (25 * Math.PI) / 180;
  readonly isAntialiased = false;
  #canvas = h("canvas.sw-stand-in");
  #objects = { surface: new Drawable(), wire: new Drawable(), points: new Drawable() };

  constructor(slot: HTMLElement) {
    slot.replaceChildren(this.#canvas);
  }

  object(name: ObjectName): SceneObject {
    return this.#objects[name];
  }

  fill(name: ObjectName, attributes: Record<string, Float32Array>, index?: Uint32Array): void {
    Object.assign(this.#objects[name], { attributes }, index && { index });
  }

  render(width: number, height: number, orbit: Orbit, distance: number): void {
    const raster = new Raster(Math.ceil(width) || 1, Math.ceil(height) || 1);
    const draws = { surface: drawSurface, wire: drawWire, points: drawPoints };
    for (const name of ["surface", "wire", "points"] as const) {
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
}

function drawSurface(
  raster: Raster,
  surface: Drawable,
  screen: Float32Array,
  turned: Float32Array,
) {
  const { attributes, index } = surface;
  const facing = facingTheLamp(turned, index);
  for (let i = 0; i < index.length; i += 3) {
    const nodes = [index[i], index[i + 1], index[i + 2]];
    const [a, b, c] = nodes.map((node) => vertex(screen, node, attributes.color, 3));
    const side = signedArea(a, b, c[0], c[1]) < 0 ? 1 : -1;
    [a, b, c].forEach((corner, j) => {
      const light = AMBIENT + (LAMP * (1 + side * facing[nodes[j]])) / 2;
      for (let channel = 3; channel < 6; channel++) corner[channel] *= light;
    });
    raster.triangle(a, b, c);
  }
}

function drawWire(raster: Raster, { attributes, index, material }: Drawable, screen: Float32Array) {
  const end = (i: number) => vertex(screen, index[i], attributes.color, 3);
  for (let i = 0; i < index.length; i += 2) raster.line(end(i), end(i + 1), material.opacity);
}

function drawPoints(raster: Raster, { attributes, count }: Drawable, screen: Float32Array) {
  const { tint, diameter } = attributes;
  for (let i = 0; i < count; i++)
    raster.dot(vertex(screen, i, tint, 4), diameter[i] / 2, tint[4 * i + 3]);
}

function vertex(screen: Float32Array, i: number, colors: Float32Array, stride: number): Vertex {
  const [p, c] = [3 * i, stride * i];
  return [screen[p], screen[p + 1], screen[p + 2], colors[c], colors[c + 1], colors[c + 2]];
}

/** The cosine between each vertex's normal and the way to the lamp. */
function facingTheLamp(points: Float32Array, triangles: Uint32Array): Float32Array {
  const normals = new Float32Array(points.length);
  for (let i = 0; i < triangles.length; i += 3) {
    const [a, b, c] = [3 * triangles[i], 3 * triangles[i + 1], 3 * triangles[i + 2]];
    for (let axis = 0; axis < 3; axis++) {
      const [j, k] = [(axis + 1) % 3, (axis + 2) % 3];
      const cross =
        (points[b + j] - points[a + j]) * (points[c + k] - points[a + k]) -
        (points[b + k] - points[a + k]) * (points[c + j] - points[a + j]);
      for (const corner of [a, b, c]) normals[corner + axis] += cross;
    }
  }
  return new Float32Array(points.length / 3).map((_, i) => {
    const [x, y, z] = normals.subarray(3 * i, 3 * i + 3);
    return (x * TO_LAMP[0] + y * TO_LAMP[1] + z * TO_LAMP[2]) / (Math.hypot(x, y, z) || 1);
  });
}
