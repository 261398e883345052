/** Feeds the pythreejs objects that somwidget/explorer/jupyter/scene.py sets up, without the kernel. */

import type { Orbit } from "../draw/orbit";
import type { ChildModel, ChildView } from "../host";
import type { ObjectName, SceneObject, SceneRenderer } from "./scene-renderer";

type Numbers = Float32Array | Uint32Array;

interface Attribute {
  constructor: new (array: Numbers, size: number) => Attribute;
  array: Numbers;
  needsUpdate: boolean;
}

interface Geometry {
  attributes: Record<string, Attribute>;
  index: Attribute | null;
  addAttribute(name: string, attribute: Attribute): void;
  setIndex(attribute: Attribute): void;
  computeVertexNormals(): void;
  dispose(): void;
}

type ThreeObject = SceneObject & { geometry: Geometry };

interface Camera {
  aspect: number;
  fov: number;
  position: { set(x: number, y: number, z: number): void };
  lookAt(x: number, y: number, z: number): void;
  updateProjectionMatrix(): void;
}

export interface RendererView extends ChildView {
  scene: { getObjectByName(name: string): ThreeObject };
  camera: Camera;
  renderScene(): void;
  debug(text: string): void;
}

export class ThreeScene implements SceneRenderer {
  readonly isAntialiased = graphics() === "hardware";
  #view: RendererView;

  constructor(view: ChildView) {
    this.#view = view as RendererView;
    // It would log a line for every frame.
    this.#view.debug = () => {};
  }

  get fieldOfView(): number {
    return (this.#view.camera.fov * Math.PI) / 180;
  }

  object(name: ObjectName): ThreeObject {
    return this.#view.scene.getObjectByName(name);
  }

  fill(name: ObjectName, attributes: Record<string, Float32Array>, index?: Uint32Array): void {
    const { geometry } = this.object(name);
    const Attribute = geometry.attributes.position.constructor;
    const count = attributes.position.length / 3;
    const resized = geometry.attributes.position.array.length !== attributes.position.length;
    if (resized || (index && geometry.index?.array !== index)) {
      // Frees the old buffers on the GPU, which cannot change size.
      geometry.dispose();
      delete geometry.attributes.normal;
      for (const [key, array] of Object.entries(attributes)) {
        geometry.addAttribute(key, new Attribute(array, array.length / count));
      }
      if (index) geometry.setIndex(new Attribute(index, 1));
    } else {
      for (const [key, array] of Object.entries(attributes)) {
        Object.assign(geometry.attributes[key], { array, needsUpdate: true });
      }
    }
    if (name === "surface") geometry.computeVertexNormals();
  }

  render(width: number, height: number, orbit: Orbit, distance: number): void {
    const [x, y, z] = orbit.eye;
    const { camera } = this.#view;
    const model: ChildModel = this.#view.model;
    if (model.get<number>("_width") !== width || model.get<number>("_height") !== height) {
      model.set({ _width: width, _height: height });
    }
    camera.aspect = width / height;
    camera.updateProjectionMatrix();
    camera.position.set(x * distance, y * distance, z * distance);
    camera.lookAt(0, 0, 0);
    this.#view.renderScene();
  }
}

type Graphics = "none" | "software" | "hardware";

/** What runs WebGL here. Asked once per page, since every explorer has its own copy of this code. */
export function graphics(): Graphics {
  const page = globalThis as { somwidgetGraphics?: Graphics };
  if (!page.somwidgetGraphics) {
    const gl = document.createElement("canvas").getContext("webgl");
    const info = gl?.getExtension("WEBGL_debug_renderer_info");
    const name = info ? gl?.getParameter(info.UNMASKED_RENDERER_WEBGL) : "";
    const emulated = /swiftshader|llvmpipe|software|basic render/i.test(name);
    page.somwidgetGraphics = gl ? (emulated ? "software" : "hardware") : "none";
    gl?.getExtension("WEBGL_lose_context")?.loseContext();
  }
  return page.somwidgetGraphics;
}
