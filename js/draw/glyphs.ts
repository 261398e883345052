/** Small pictures inside the cells of a map: label pies, prototype curves and images. */

import type { FeaturePicture } from "../protocol";
import { colorOf, share } from "../state/colors";
import { lessMean, plane } from "../state/prototypes";
import type { RenderState } from "../state/render-state";
import type { CategoryCounts } from "../state/summaries";
import type { Cells } from "./cells";
import type { Painter } from "./painter";

/** The narrowest cell, in pixels, in which a picture can be made out. */
export const LEGIBLE_CELL = 9;

/** A pie on each node, its area growing with the node's rows. */
export function drawPies(
  painter: Painter,
  cells: Cells,
  { snapshot }: RenderState,
  mix: CategoryCounts,
): void {
  const totals = Array.from({ length: snapshot.nodes }, (_, node) =>
    mix.on(node).reduce((sum, count) => sum + count),
  );
  const most = Math.max(...totals);
  totals.forEach((total, node) => {
    const [x, y] = cells.center(node);
    const radius = cells.size * (0.2 + 0.27 * Math.sqrt(total / most));
    let angle = -Math.PI / 2;
    mix.on(node).forEach((count, position) => {
      if (!count) return;
      const from = angle;
      angle += (2 * Math.PI * count) / total;
      painter.fill(mix.colors[position].css, () => {
        painter.ctx.moveTo(x, y);
        painter.ctx.arc(x, y, radius, from, angle);
      });
    });
  });
}

/** Each prototype as a curve over its features. Returns what the height means. */
export function drawCurves(
  painter: Painter,
  cells: Cells,
  state: RenderState,
  prototypes: Float32Array,
): string {
  const { nodes } = state.snapshot;
  const width = prototypes.length / nodes;
  const stride = Math.ceil(width / cells.size);
  const features = Array.from({ length: Math.ceil(width / stride) }, (_, i) => i * stride);
  const common = state.palette.scale("values", prototypes, state.snapshot.wild(width));
  const own = features.map((i) =>
    state.palette.scale("values", plane(prototypes, i, nodes), state.snapshot.wild()),
  );
  // A signal's samples share one unit. Columns that do not would be flattened by one scale.
  const spans = own.map(({ low, high }) => high - low).sort((a, b) => a - b);
  const shared = spans[spans.length >> 2] > 0.15 * (common.high - common.low);
  painter.stroke(painter.theme.ink, Math.min(1.5, cells.size / 14), () => {
    for (let node = 0; node < nodes; node++) {
      features.forEach((feature, i) => {
        const level = share(shared ? common : own[i], prototypes[node * width + feature]);
        const along = width > 1 ? i / (features.length - 1) : 0.5;
        const point = cells.center(node, [0.76 * (along - 0.5), 0.6 * (0.5 - level)]);
        if (i === 0) painter.ctx.moveTo(...point);
        painter.ctx.lineTo(...point);
      });
    }
  });
  return shared ? "prototypes, on one scale" : "prototypes, each feature on its own scale";
}

/** Each prototype as an image. Returns the colour scale. */
export function drawImages(
  painter: Painter,
  cells: Cells,
  { palette, snapshot }: RenderState,
  codebook: Float32Array,
  { shape: [height, width], cells: order, isRelative }: FeaturePicture,
) {
  const prototypes = isRelative ? lessMean(codebook, snapshot.nodes) : codebook;
  const scale = palette.imageScale(prototypes, snapshot.wild(width * height));
  const canvas = new OffscreenCanvas(width, height);
  const ctx = canvas.getContext("2d", { willReadFrequently: true });
  const image = new ImageData(width, height);
  const isHex = cells.lattice.corners > 4;
  const pixel = (cells.size * (isHex ? 0.82 : 0.92)) / Math.max(width, height);
  painter.ctx.imageSmoothingEnabled = pixel < 1;
  for (let node = 0; node < snapshot.nodes; node++) {
    for (let i = 0; i < width * height; i++) {
      const value = prototypes[node * width * height + (order ? order[i] : i)];
      image.data.set((colorOf(scale, value) ?? palette.missing).rgb, 4 * i);
      image.data[4 * i + 3] = 255;
    }
    ctx?.putImageData(image, 0, 0);
    const [x, y] = cells.center(node);
    const [across, down] = [width * pixel, height * pixel];
    painter.ctx.drawImage(canvas, x - across / 2, y - down / 2, across, down);
  }
  painter.ctx.imageSmoothingEnabled = true;
  return scale;
}
