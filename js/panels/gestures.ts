/** Pointer and keyboard input on a canvas, turned into the few things a panel can do. */

import type { Point } from "../draw/geometry";
import type { Orbit } from "../draw/orbit";

export interface Gestures {
  /** If there is one, dragging turns it unless `lassoing` says otherwise. */
  orbit: Orbit | null;
  lassoing(event: PointerEvent): boolean;
  hover(at: Point | null): void;
  click(at: Point, extend: boolean): void;
  lasso(polygon: number[], finished: boolean, extend: boolean): void;
  /** Move the keyboard's cursor by so many columns and rows. */
  walk(right: number, down: number): void;
  choose(extend: boolean): void;
  turned(): void;
}

const CLICK_SLACK = 4;
const ARROWS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function listen(canvas: HTMLElement, on: Gestures): void {
  listenToPointer(canvas, on);
  canvas.addEventListener("blur", () => on.hover(null));
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !press(event, on)) return;
    event.preventDefault();
    event.stopPropagation();
  });
  const { orbit } = on;
  if (!orbit) return;
  canvas.addEventListener("dblclick", () => {
    orbit.reset();
    on.turned();
  });
  const zoom = (event: WheelEvent) => {
    // The wheel scrolls the notebook until the panel has been clicked.
    if (!event.ctrlKey && !canvas.matches(":focus")) return;
    event.preventDefault();
    orbit.magnify(Math.exp(-event.deltaY / 500));
    on.turned();
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
}

function listenToPointer(canvas: HTMLElement, on: Gestures): void {
  let drag: { path: number[]; lasso: boolean; moved: boolean } | null = null;
  const where = (event: PointerEvent): Point => [event.offsetX, event.offsetY];
  const extend = (event: PointerEvent) => event.shiftKey || event.ctrlKey || event.metaKey;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    // Else a notebook would take a shift-click for selecting cells.
    event.preventDefault();
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    drag = { path: where(event), lasso: on.lassoing(event), moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = where(event);
    if (!drag) return on.hover([x, y]);
    const [lastX, lastY] = drag.path.slice(-2);
    if (Math.hypot(x - lastX, y - lastY) < CLICK_SLACK && (drag.lasso || !drag.moved)) return;
    drag.moved = true;
    drag.path.push(x, y);
    on.hover(null);
    if (drag.lasso) return on.lasso(drag.path, false, extend(event));
    on.orbit?.drag(x - lastX, y - lastY);
    on.turned();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) on.click(where(event), extend(event));
    else if (drag?.lasso) on.lasso(drag.path, true, extend(event));
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => {
    if (drag?.lasso) on.lasso([], true, true);
    drag = null;
  });
  canvas.addEventListener("pointerleave", () => on.hover(null));
}

/** Act on a key; false if it means nothing here. */
function press({ key, shiftKey }: KeyboardEvent, on: Gestures): boolean {
  const { orbit } = on;
  const arrow = ARROWS[key];
  if ((key === "Enter" && !shiftKey) || key === " ") on.choose(key === " ");
  else if (arrow && (!orbit || shiftKey)) on.walk(...arrow);
  else if (!orbit) return false;
  else {
    if (arrow) orbit.drag(15 * arrow[0], 15 * arrow[1]);
    else if (key === "+" || key === "=") orbit.magnify(1.2);
    else if (key === "-") orbit.magnify(1 / 1.2);
    else if (key === "0") orbit.reset();
    else return false;
    on.turned();
  }
  return true;
}
