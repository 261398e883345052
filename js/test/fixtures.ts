import { detachedLink, type Link } from "../link";
import type { Command, Frame, Lattice, Message, Run, Traits } from "../protocol";
import { Store } from "../state/store";

export function lattice(rows: number, cols: number, hex: boolean): Lattice {
  const corners = hex ? 6 : 4;
  const positions = Array.from({ length: rows * cols }, (_, node) => {
    const row = Math.floor(node / cols);
    return hex ? [(node % cols) + (row % 2) / 2, (row * Math.sqrt(3)) / 2] : [node % cols, row];
  });
  const cell = Array.from({ length: corners }, (_, k) => {
    const angle = (Math.PI * (2 * k + 1)) / corners;
    return [Math.cos(angle), Math.sin(angle)].map((x) => x / (2 * Math.cos(Math.PI / corners)));
  });
  const none = new Int16Array();
  return {
    grid: [rows, cols],
    corners,
    polygons: null,
    uncut: null,
    wrap: null,
    positions: Float32Array.from(positions.flat()),
    outlines: Float32Array.from(cell.flat()),
    edges: none,
    triangles: none,
  };
}

export const run = (id: number, epochs: number, pinned = false) =>
  ({
    type: "run",
    id,
    epochs,
    pinned,
    points: new Float32Array(),
    lattice: lattice(1, 1, false),
  }) as Run;

export const frames = (id: number, first: number, epochs: number[], pinned = false): Message => ({
  type: "frames",
  run: id,
  first,
  pinned,
  frames: epochs.map((epoch) => ({ epoch }) as Frame),
});

export const status = (id: number, state: string, count: number) =>
  ({ type: "status", run: id, state, frames: count }) as Message;

export function storeOf(...messages: Message[]): Store {
  const store = new Store();
  for (const message of messages) store.apply(message);
  return store;
}

/** A link to a live kernel that only takes notes. */
export function recordingLink(sent: Command[]): Link {
  return {
    ...detachedLink({} as Traits),
    kernel: () => "live",
    send: (command) => sent.push(command),
  };
}
