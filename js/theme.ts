/** The colours of everything that is not data. They follow whatever lies behind the widget. */

import { h } from "./dom";

export interface Theme {
  name: "light" | "dark";
  paper: string;
  ink: string;
  muted: string;
  line: string;
  empty: string;
  accent: string;
  alert: string;
  point: string;
}

const LIGHT: Theme = {
  name: "light",
  paper: "#ffffff",
  ink: "#1d2430",
  muted: "#5d6778",
  line: "#d9dee6",
  empty: "#eef0f4",
  accent: "#1766c2",
  alert: "#c8321e",
  point: "#6f8fb3",
};
const DARK: Theme = {
  name: "dark",
  paper: "#15181d",
  ink: "#e6e9ee",
  muted: "#9da7b5",
  line: "#353c47",
  empty: "#262b33",
  accent: "#6cb2ff",
  alert: "#ff8069",
  point: "#7d9cc0",
};

/** Hosts' theme variables can disagree with their output areas, so look at the real backdrop. */
export function themeBehind(element: HTMLElement): Theme {
  // VS Code keeps a white box behind widgets in its dark themes; base.css takes that away.
  const { classList } = document.body;
  const contrast =
    classList.contains("vscode-high-contrast") && !classList.contains("vscode-high-contrast-light");
  if (contrast || classList.contains("vscode-dark")) return DARK;
  for (let at: Element | null = element; at; at = parentOf(at)) {
    const [brightness, alpha] = measure(getComputedStyle(at).backgroundColor);
    if (alpha > 0.5) return brightness < 0.5 ? DARK : LIGHT;
  }
  return measure(getComputedStyle(element).color)[0] > 0.5 ? DARK : LIGHT;
}

export function applyTheme(root: HTMLElement, { name, ...colors }: Theme): void {
  root.dataset.theme = name;
  root.style.colorScheme = name;
  for (const [key, color] of Object.entries(colors)) root.style.setProperty(`--sw-${key}`, color);
}

function parentOf(element: Element): Element | null {
  return element.parentElement ?? (element.getRootNode() as ShadowRoot).host ?? null;
}

let pixel: CanvasRenderingContext2D | undefined;

/** A canvas reads every notation, such as marimo's `color(srgb …)`. */
function measure(color: string): [brightness: number, alpha: number] {
  pixel ??= h("canvas", { width: 1, height: 1 }).getContext("2d", {
    willReadFrequently: true,
  }) as CanvasRenderingContext2D;
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = color || "transparent";
  pixel.fillRect(0, 0, 1, 1);
  const [r, g, b, alpha] = pixel.getImageData(0, 0, 1, 1).data;
  return [(0.3 * r + 0.59 * g + 0.11 * b) / 255, alpha / 255];
}
