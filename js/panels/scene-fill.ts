/** The colours and sizes of what the 3D panel shows. */

import { fromHex } from "../state/colors";
import type { Highlight, RenderState } from "../state/render-state";
import type { Theme } from "../theme";
import type { SceneRenderer } from "./scene-renderer";
import { nearby, type Shape } from "./scene-shape";

/** A finer wireframe would hide the surface. */
const MOST_WIRED_NODES = 2500;
const MOST_POINTS = 5000;

/** Lines are one pixel wide however many times `detail` enlarges the canvas. */
export function fillSurface(
  scene: SceneRenderer,
  state: RenderState,
  { selected }: Highlight,
  { nodes, isRelief }: Shape,
  theme: Theme,
  detail: number,
): void {
  const { lattice } = state.snapshot.run;
  const { triangles, edges } = (isRelief && lattice.uncut) || lattice;
  const color = new Float32Array(nodes.length);
  state.colors.forEach((own, node) => {
    const { rgb } = own ?? state.palette.missing;
    const fade = selected && !selected[node] ? 0.6 : 0;
    for (let i = 0; i < 3; i++) color[3 * node + i] = (rgb[i] / 255) * (1 - fade) + 0.7 * fade;
  });
  const isChain = triangles.length === 0;
  scene.object("surface").visible = !isChain;
  if (!isChain) scene.fill("surface", { position: nodes, color }, nearby(triangles, 3, nodes));
  const wire = scene.object("wire");
  wire.visible = edges.length > 0 && (state.snapshot.nodes <= MOST_WIRED_NODES || isChain);
  if (!wire.visible) return;
  // Over a surface the wire is a dark mesh; a chain has nothing else to show.
  wire.material.opacity = isChain
    ? 1
    : detail * Math.min(0.35, 6 / Math.sqrt(state.snapshot.nodes));
  const shade = isChain && theme.name === "dark" ? 0.95 : 0.05;
  scene.fill("wire", { position: nodes, color: color.map(() => shade) }, nearby(edges, 2, nodes));
}

/** `pixel` is the size of a CSS pixel on the canvas. */
export function fillPoints(
  scene: SceneRenderer,
  state: RenderState,
  { selected }: Highlight,
  shape: Shape,
  theme: Theme,
  pixel: number,
): void {
  const { frame, run, nodes } = state.snapshot;
  const { winners } = frame;
  const [plain, ink] = [fromHex(theme.point), fromHex(theme.ink)];
  const size = winners.length > 2000 ? 2 : winners.length > 600 ? 3 : 4.5;
  const room = Math.min(winners.length, MOST_POINTS) + nodes;
  const [position, tint, diameter] = [3, 4, 1].map((width) => new Float32Array(width * room));
  let count = 0;
  const add = (from: Float32Array, i: number, rgb: number[], alpha: number, width: number) => {
    for (let axis = 0; axis < 3; axis++) {
      position[3 * count + axis] = from[3 * i + axis];
      tint[4 * count + axis] = rgb[axis] / 255;
    }
    tint[4 * count + 3] = alpha;
    diameter[count++] = width * pixel;
  };
  for (let row = 0; row < winners.length; row += Math.ceil(winners.length / MOST_POINTS)) {
    const chosen = selected?.[winners[row]] === 1;
    if (winners[row] < 0 || (shape.isRelief && !chosen)) continue;
    const { rgb } = state.rows?.colors[row] ?? plain;
    add(shape.rows, row, rgb, chosen ? 1 : selected ? 0.2 : 0.85, chosen ? 1.3 * size : size);
  }
  const isChain = run.lattice.triangles.length === 0;
  state.colors.forEach((color, node) => {
    if (selected?.[node] && nodes <= MOST_WIRED_NODES) add(shape.nodes, node, ink.rgb, 1, 5);
    else if (isChain) add(shape.nodes, node, (color ?? ink).rgb, 1, 8);
  });
  scene.fill("points", { position, tint, diameter });
  scene.object("points").geometry.setDrawRange(0, count);
  scene.object("points").visible = count > 0;
}
