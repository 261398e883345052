/** A canvas context in CSS pixels, with the few marks that every panel uses. */

import type { Theme } from "../theme";
import type { Point } from "./geometry";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

let pictureRatio = 0;

/** Canvas pixels to a CSS pixel: the screen's, or a picture's while one is drawn. */
export function pixelRatio(): number {
  return pictureRatio || globalThis.devicePixelRatio || 1;
}

/** Call `draw` with every painter set to draw a picture at `ratio`. */
export function asPicture<Result>(ratio: number, draw: () => Result): Result {
  pictureRatio = ratio;
  try {
    return draw();
  } finally {
    pictureRatio = 0;
  }
}

const FONT_SIZE = 11.5;
const font = (size: number) => `${size}px system-ui, sans-serif`;
/** A picture has the pixels for a name this small, which keeps it whole. */
const SMALLEST_FONT = 4;

export class Painter {
  readonly ctx: CanvasRenderingContext2D;
  readonly ratio = pixelRatio();
  readonly isPicture = pictureRatio > 0;
  readonly width: number;
  readonly height: number;
  readonly theme: Theme;
  #fontSize = FONT_SIZE;

  /** Size and clear `canvas`. */
  constructor(canvas: HTMLCanvasElement, width: number, height: number, theme: Theme) {
    this.width = width;
    this.height = height;
    this.theme = theme;
    const [across, down] = [Math.round(width * this.ratio), Math.round(height * this.ratio)];
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    // Thousands of small paths are quicker on the processor than through a GPU, real or emulated.
    this.ctx = canvas.getContext("2d", { willReadFrequently: true }) as CanvasRenderingContext2D;
    this.ctx.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    this.ctx.clearRect(0, 0, width, height);
    this.ctx.font = font(FONT_SIZE);
    this.ctx.textBaseline = "middle";
    this.ctx.lineJoin = this.ctx.lineCap = "round";
  }

  /** Write `text`, shortened to `room` pixels if need be. */
  text(text: string, [x, y]: Point, align: CanvasTextAlign, room = Infinity, color = ""): void {
    const excess = this.isPicture ? this.ctx.measureText(text).width / room : 0;
    if (excess > 1) this.ctx.font = font(Math.max(SMALLEST_FONT, (0.96 * this.#fontSize) / excess));
    // Names often share their start, so it is the middle that gives way.
    let shown = text;
    for (let kept = Math.min(text.length - 1, 120); kept > 0; kept--) {
      if (shown.length <= 121 && this.ctx.measureText(shown).width <= room) break;
      shown = `${text.slice(0, Math.ceil(kept / 2))}…${text.slice(text.length - (kept >> 1))}`;
    }
    this.ctx.textAlign = align;
    this.ctx.fillStyle = color || this.theme.muted;
    this.ctx.fillText(shown, x, y);
    if (excess > 1) this.ctx.font = font(this.#fontSize);
  }

  /** Call `draw` with text of another size. */
  withFontSize(size: number, draw: () => void): void {
    this.#fontSize = size;
    this.ctx.font = font(size);
    draw();
    this.#fontSize = FONT_SIZE;
    this.ctx.font = font(FONT_SIZE);
  }

  stroke(color: string, width: number, trace: () => void, alpha = 1): void {
    Object.assign(this.ctx, { strokeStyle: color, lineWidth: width, globalAlpha: alpha });
    this.ctx.beginPath();
    trace();
    this.ctx.stroke();
    this.ctx.globalAlpha = 1;
  }

  /** Stroke with a rim of the background, so that the line shows on any colour. */
  bold(color: string, width: number, trace: () => void): void {
    this.stroke(this.theme.paper, width + 2.5, trace, 0.9);
    this.stroke(color, width, trace);
  }

  fill(color: string, trace: () => void, alpha = 1): void {
    Object.assign(this.ctx, { fillStyle: color, globalAlpha: alpha });
    this.ctx.beginPath();
    trace();
    this.ctx.fill();
    this.ctx.globalAlpha = 1;
  }

  dot(at: Point, radius: number, color: string, alpha = 1): void {
    this.fill(color, () => this.circle(at, radius), alpha);
  }

  line([x0, y0]: Point, [x1, y1]: Point): void {
    this.ctx.moveTo(x0, y0);
    this.ctx.lineTo(x1, y1);
  }

  circle([x, y]: Point, radius: number): void {
    this.ctx.moveTo(x + radius, y);
    this.ctx.arc(x, y, radius, 0, 2 * Math.PI);
  }

  cross([x, y]: Point, size: number): void {
    this.line([x - size, y - size], [x + size, y + size]);
    this.line([x - size, y + size], [x + size, y - size]);
  }

  arrow(from: Point, to: Point, head: number): void {
    const angle = Math.atan2(from[1] - to[1], from[0] - to[0]);
    this.line(from, to);
    for (const turn of [angle - 0.5, angle + 0.5]) {
      this.line(to, [to[0] + head * Math.cos(turn), to[1] + head * Math.sin(turn)]);
    }
  }
}

/** The (x, y) of entry `index` among (x, y, depth) triples. */
export function at(screen: Float32Array, index: number): Point {
  return [screen[3 * index], screen[3 * index + 1]];
}
