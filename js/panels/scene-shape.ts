/** Where the 3D panel puts nodes and rows. Nearly all of them fit in a sphere of radius 1. */

import { extent, scatter } from "../draw/geometry";
import { within } from "../draw/orbit";
import type { Indices } from "../protocol";
import type { RenderState } from "../state/render-state";

export interface Shape {
  nodes: Float32Array;
  rows: Float32Array;
  newRows: Float32Array | null;
  isRelief: boolean;
}

const RELIEF = 0.5;
const FAR = 1.8;
const WIDE = new WeakMap<Indices, Uint32Array>();
const CLOUDS = new WeakMap<
  Float32Array,
  { fit(points: Float32Array): Float32Array; rows: Float32Array }
>();

/** The lattice among the rows, in the space of the data. */
export function inCloud({ snapshot, overlay }: RenderState): Shape {
  const { run } = snapshot;
  let cloud = CLOUDS.get(run.points);
  if (!cloud) {
    const middle = [0, 1, 2].map((axis) => (run.bounds[axis] + run.bounds[axis + 3]) / 2);
    const offsets = within(run.points, run.bounds).map((value, i) => value - middle[i % 3]);
    const reaches = new Float32Array(offsets.length / 3)
      .map((_, i) => Math.hypot(offsets[3 * i], offsets[3 * i + 1], offsets[3 * i + 2]))
      .sort();
    const radius = 1.08 * reaches[Math.floor(0.97 * reaches.length)];
    const fit = (points: Float32Array) => points.map((v, i) => (v - middle[i % 3]) / (radius || 1));
    cloud = { fit, rows: fit(run.points) };
    CLOUDS.set(run.points, cloud);
  }
  return {
    nodes: cloud.fit(snapshot.positions),
    rows: cloud.rows,
    newRows: overlay && cloud.fit(overlay.points),
    isRelief: false,
  };
}

/** The flat lattice raised by the layer's values, with each row standing on its node. */
export function asRelief({ snapshot, heights, overlay }: RenderState): Shape {
  const { positions } = snapshot.run.lattice;
  const [left, top, width, depth] = extent(snapshot.run.lattice);
  const unit = 2.4 / Math.hypot(width, depth);
  const nodes = new Float32Array(3 * snapshot.nodes);
  heights.forEach((height, node) => {
    nodes[3 * node] = (positions[2 * node] - left - width / 2) * unit;
    nodes[3 * node + 1] = (height - 0.35) * RELIEF;
    nodes[3 * node + 2] = (positions[2 * node + 1] - top - depth / 2) * unit;
  });
  const stand = (winners: Indices) => {
    const rows = new Float32Array(3 * winners.length);
    winners.forEach((node, row) => {
      const [dx, dz] = scatter(row);
      rows[3 * row] = nodes[3 * node] + 0.3 * unit * dx;
      rows[3 * row + 1] = nodes[3 * node + 1] + 0.03;
      rows[3 * row + 2] = nodes[3 * node + 2] + 0.3 * unit * dz;
    });
    return rows;
  };
  const newRows = overlay && stand(overlay.winners);
  return { nodes, rows: stand(snapshot.frame.winners), newRows, isRelief: true };
}

/**
 * The triangles or edges whose corners all lie near the rows. A node that a glitch has dragged
 * far away would else pull a sheet across the whole view.
 */
export function nearby(indices: Indices, corners: number, nodes: Float32Array): Uint32Array {
  const all = WIDE.get(indices) ?? Uint32Array.from(indices);
  WIDE.set(indices, all);
  if (nodes.every((value) => Math.abs(value) < FAR)) return all;
  const near = (node: number) =>
    nodes.subarray(3 * node, 3 * node + 3).every((v) => Math.abs(v) < FAR);
  return all.filter((_, i) =>
    all.subarray(i - (i % corners), i - (i % corners) + corners).every(near),
  );
}
