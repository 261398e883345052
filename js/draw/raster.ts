/** Triangles, lines and dots in an image with a depth buffer, for drawing 3D without WebGL. */

/** A vertex on the screen: x, y, depth towards the viewer, then red, green and blue from 0 to 1. */
export type Vertex = [number, number, number, number, number, number];

/** Lines and dots that lie on a surface are lifted this far, so that it does not hide them. */
const LIFT = 0.02;

export class Raster {
  readonly width: number;
  readonly height: number;
  /** Red, green, blue and opacity, row by row. */
  readonly pixels: Uint8ClampedArray<ArrayBuffer>;
  #depths: Float32Array;

  constructor(width: number, height: number) {
    this.width = width;
    this.height = height;
    this.pixels = new Uint8ClampedArray(4 * width * height);
    this.#depths = new Float32Array(width * height).fill(-Infinity);
  }

  /** Fill a triangle, blending the colours of its corners. It hides what lies behind it. */
  triangle(a: Vertex, b: Vertex, c: Vertex): void {
    const area = signedArea(a, b, c[0], c[1]);
    const [left, right] = span(this.width, a[0], b[0], c[0]);
    const [top, bottom] = span(this.height, a[1], b[1], c[1]);
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const u = signedArea(b, c, x + 0.5, y + 0.5) / area;
        const v = signedArea(c, a, x + 0.5, y + 0.5) / area;
        const w = 1 - u - v;
        if (!(u >= -1e-6 && v >= -1e-6 && w >= -1e-6)) continue;
        const at = y * this.width + x;
        const depth = u * a[2] + v * b[2] + w * c[2];
        if (depth < this.#depths[at]) continue;
        this.#depths[at] = depth;
        for (let i = 3; i < 6; i++)
          this.pixels[4 * at + i - 3] = 255 * (u * a[i] + v * b[i] + w * c[i]);
        this.pixels[4 * at + 3] = 255;
      }
    }
  }

  /** Draw a line one pixel wide, in the colour of its start. */
  line(from: Vertex, to: Vertex, alpha: number): void {
    const [dx, dy, dz] = [to[0] - from[0], to[1] - from[1], to[2] - from[2]];
    // An end that is almost at the viewer's eye lies very far outside the image.
    const steps = Math.min(Math.max(Math.abs(dx), Math.abs(dy)), 20 * this.width);
    for (let step = 0; step < steps; step++) {
      const t = step / steps;
      const [x, y] = [Math.floor(from[0] + t * dx), Math.floor(from[1] + t * dy)];
      if (x >= 0 && y >= 0 && x < this.width && y < this.height)
        this.#blend(y * this.width + x, from[2] + t * dz, from, alpha);
    }
  }

  dot(center: Vertex, radius: number, alpha: number): void {
    const [cx, cy, depth] = center;
    const [left, right] = span(this.width, cx - radius - 1, cx + radius + 1);
    const [top, bottom] = span(this.height, cy - radius - 1, cy + radius + 1);
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const cover = radius + 0.5 - Math.sqrt((x + 0.5 - cx) ** 2 + (y + 0.5 - cy) ** 2);
        if (cover > 0) this.#blend(y * this.width + x, depth, center, alpha * Math.min(1, cover));
      }
    }
  }

  #blend(at: number, depth: number, color: Vertex, alpha: number): void {
    if (depth + LIFT < this.#depths[at]) return;
    const { pixels } = this;
    const total = alpha + (pixels[4 * at + 3] / 255) * (1 - alpha);
    for (let i = 0; i < 3; i++)
      pixels[4 * at + i] += (255 * color[3 + i] - pixels[4 * at + i]) * (alpha / total);
    pixels[4 * at + 3] = 255 * total;
  }
}

/** Twice the area of a triangle, positive if its corners run clockwise on the screen. */
export function signedArea(a: Vertex, b: Vertex, x: number, y: number): number {
  return (b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]);
}

/** The first and last of `size` pixels that these coordinates reach; NaN if one of them is. */
function span(size: number, ...coordinates: number[]): [number, number] {
  const [low, high] = [Math.min(...coordinates), Math.max(...coordinates)];
  return [Math.max(0, Math.floor(low)), Math.min(size - 1, Math.floor(high))];
}
