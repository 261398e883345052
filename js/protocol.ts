/**
 * Everything that crosses between Python and the browser. The other half is
 * somwidget/explorer/sync/protocol.py.
 *
 * Python sends packets: a list of messages as JSON, and one buffer that holds all their arrays.
 * The browser sends commands. Per-row arrays cover the drawn rows only.
 */

import type { Download, Groups, TabAnswers, TabCommand } from "./tabs/answers";

/** The synced traits. */
export interface Traits {
  layer: string;
  selected_nodes: number[];
  n_clusters: number | null;
  elevation: boolean;
  trust: boolean;
  /** The row of a sequence at which the path ends. */
  time: number | null;
  /** The groups of the "comparison" layer; null leaves the choice to Python. */
  compare: Groups | null;
  /** Counts the edits of the segments, so that earlier answers about them are not used. */
  _segments_revision: number;
  /** The epoch at which the timeline was stopped; null while it runs to the end. */
  _paused_epoch: number | null;
  /** The model ids of the ipywidgets, pythreejs and bqplot children, by name. */
  _children: Record<string, string>;
  /** What plain sliders show, by the name of their parameter. */
  _slider_states: Record<string, SliderState>;
  /** The state so far, for a page that is reloaded or saved. */
  _replay: Packet;
}

export interface SliderState {
  labels: string[];
  index: number;
  disabled: boolean;
  /** The id of the last move that Python has dealt with. */
  move: number | null;
}

export type Bytes = ArrayBuffer | ArrayBufferView;
export type Indices = Int16Array | Int32Array;

export interface Packet {
  messages: unknown[];
  buffer: Bytes;
}

/** Code −1 and NaN stand for a missing value. */
export type Column = Categories | Numbers;
export interface Numbers {
  kind: "number";
  name: string;
  values: Float64Array;
  /** Dates are years of 365.2425 days; see `date` in format.ts. */
  isDate: boolean;
}
export interface Categories {
  kind: "category";
  name: string;
  categories: string[];
  colors: string[];
  codes: Indices;
  missing: boolean;
}

export interface Example {
  name: string;
  title: string;
  description: string;
  /** A lesson has no thumbnail. */
  thumbnail: { points: Float32Array; codes: Indices } | null;
}

/** What stays the same for the life of the widget. */
export interface Setup {
  type: "setup";
  id: string;
  palette: {
    categories: string[];
    missing: string;
    /** Each ramp's red, green and blue values, and whether its range starts at zero. */
    ramps: Record<ScaleName, { colors: Int16Array; fromZero: boolean }>;
    rule: RangeRule;
  };
  convergence: ConvergenceChart;
  /** How many bars the Selection panel has. */
  rankedFeatures: number;
  controls: { name: string; label: string; help: string; main: boolean }[];
  gallery: Example[];
}
export type ScaleName = "umatrix" | "counts" | "errors" | "values" | "signed";

/** The constants of a colour scale's range. `RangeRule` in somwidget/_palette.py explains them. */
export interface RangeRule {
  trim: number;
  squeeze: number;
  flat: number;
  signed: number;
}

/** `CONVERGENCE_CURVES` of somwidget/analysis/drawing.py, and the explorer's layout of them. */
export interface ConvergenceChart {
  curves: {
    key: Exclude<keyof Measures, "epoch">;
    symbol: string;
    help: string;
    color: string;
    /** The left axis is in the first curve's units; the right one shows shares. */
    side: "left" | "right";
    /** Whether the curve is drawn as a share of its largest value. */
    relative: boolean;
  }[];
  xLabel: string;
  margin: { top: number; right: number; bottom: number; left: number };
  /** Each axis ends at this many times its largest value. */
  headroom: number;
  shareTicks: number[];
}

export interface Data {
  type: "data";
  id: number;
  title: string;
  description: string;
  example: string | null;
  rows: number;
  drawn: number;
  /** Whether Python can answer for all rows. */
  exact: boolean;
  columns: { name: string }[];
  labels: Column | null;
  /** The name of what a supervised map predicts. */
  target: string | null;
  /** Whether the rows have names, as opposed to numbers or dates only. */
  hasRowNames: boolean;
  /** Sparse rows have too many columns for their codebook to be asked for. */
  isSparse: boolean;
  picture: FeaturePicture | null;
  /** For rows in order of time: each drawn row's position, its sequence, and any time of its own. */
  sequence: { times: Int32Array; parts: Int32Array; clock: Numbers | null } | null;
  /** If the rows are colours: each drawn row's red, green and blue, from 0 to 1. */
  ownColors: Float32Array | null;
}

/** How a prototype is drawn as an image. */
export interface FeaturePicture {
  shape: [height: number, width: number];
  /** The feature of each pixel, from the top left. Null means that they come in that order. */
  cells: Indices | null;
  /** Whether the mean prototype is subtracted, because it would hide the differences. */
  isRelative: boolean;
  /** The variable and its unit, or empty. */
  label: string;
}

/** The map as drawn, in units of the distance between neighbours. It need not be a rectangle. */
export interface Lattice {
  /** The rows and columns, if nodes are numbered by them. Only for naming and keyboard moves. */
  grid: [rows: number, cols: number] | null;
  /** Each node's x and y. */
  positions: Float32Array;
  /**
   * The polygons that tile the map, and the node that owns each; a cell that the map's edge cuts
   * has two. Null if there is one for each node, centred on its position.
   */
  polygons: { owners: Indices; centers: Float32Array } | null;
  /** The corners of each polygon relative to its centre, or of one outline that all share. */
  outlines: Float32Array;
  /** Corners per outline. A cell with fewer repeats its last one. */
  corners: number;
  edges: Indices;
  triangles: Indices;
  /** Those that the edge of the flat map does not cut; null if it cuts none. */
  uncut: { edges: Indices; triangles: Indices } | null;
  /** How the map closes on itself: a torus's width and height, or the directions on a sphere. */
  wrap: { period: [number, number] } | { points: Float32Array; radius: number } | null;
}

/** A trained column, and where its `width` features begin among a prototype's. */
export type TrainedColumn = { name: string; first: number; width: number } & (
  | { kind: "number" | "levels" }
  | { kind: "ordered"; levels: string[] }
  | { kind: "cyclic"; start: number; period: number }
);

/** One fit. Its frames follow. */
export interface Run {
  type: "run";
  id: number;
  pinned: boolean;
  epochs: number;
  settings: Record<string, string>;
  lattice: Lattice;
  /** A category has a feature for each level, and a cyclic column its cosine and sine. */
  features: string[];
  columns: TrainedColumn[];
  /** Whether prototypes are in the columns' own units. */
  ownUnits: boolean;
  axes: string[];
  /** The lowest, then the highest x, y and z worth showing. */
  bounds: number[];
  points: Float32Array;
  /** The history of a map that was opened already fitted. */
  history: Measures[];
  code: string;
  caveat: string;
}

export interface Measures {
  epoch: number;
  qe: number | null;
  te: number | null;
  sigma: number | null;
  rate: number | null;
}

export interface Frame extends Measures {
  /** How many rows `hits`, `qe` and `te` cover, if they are those of a sample. */
  sample: number | null;
  positions: Float32Array;
  umatrix: Float32Array;
  hits: Indices;
  winners: Indices;
  errors: Float32Array;
  /** The nodes that followed glitches, which must not decide a colour scale. */
  wild: Indices;
  /** Pairs of best and second-best nodes that are not neighbours. */
  twists: Indices;
  /** Left out where a run's codebooks pass the budget; then they are asked for. */
  prototypes: Float32Array | null;
  dwell: Float32Array | null;
  /** Triples of source, target and count. */
  transitions: Indices | null;
}

export interface Frames {
  type: "frames";
  run: number;
  pinned?: boolean;
  /** How many frames came before these, so that a loss is noticed. */
  first: number;
  frames: Frame[];
}

export interface Status {
  type: "status";
  run: number;
  state: "training" | "done" | "error";
  text: string;
  trained: string[];
  summary: string;
  notes: string[];
  /** How many frames Python has sent. */
  frames: number;
}

/** New rows on the final map. */
export interface Overlay {
  run: number;
  rows: number;
  anomalies: number;
  points: Float32Array;
  winners: Indices;
  scores: Float32Array;
}

/** One row's update in online training. */
export interface Step {
  run: number;
  epoch: number;
  position: number;
  row: string;
  winner: number;
  distance: number;
  sigma: number;
  rate: number;
  point: Float32Array;
  before: Float32Array;
  after: Float32Array;
  strength: Float32Array;
  moves: Float32Array;
  /** The row, and the winner before and after, for the first few features. */
  numbers: { name: string; row: number | null; before: number; after: number }[];
}

/** One line of the Selection panel. A "category" is one level, and its means are shares. */
export interface RankedFeature {
  name: string;
  kind: "number" | "date" | "duration" | "category";
  /** How many of the selected rows have a value; unknown in a ranking by prototypes. */
  rows?: number;
  inside: number;
  outside: number;
  effect: number;
  /** What sets the order: the effect, or if wild values mask it, the effect with them clipped. */
  robustEffect: number;
}

export interface Explanation {
  features: RankedFeature[];
}

/** What Python can be asked, and what it answers. */
export interface Answers extends TabAnswers {
  /** The drawn rows' values of column `name`. */
  column: Column;
  /** Over all rows: each node's mean of column `name`, or its count of each category. */
  summary: Float64Array;
  hits: Indices;
  /** The mean share of the variance of the columns `names` that lies between nodes. */
  explained: number;
  errors: Float32Array;
  prototypes: Float32Array;
  explanation: Explanation;
}

export interface Question<Kind extends keyof Answers = keyof Answers> {
  kind: Kind;
  run: number;
  pinned?: boolean;
  epoch?: number;
  /** A column; null means the labels. */
  name?: string | null;
  names?: string[];
  k?: number | null;
  nodes?: number[];
  /** Whatever else the answer depends on. */
  options?: unknown;
}

export interface Answer {
  type: "answer";
  question: Question;
  value: Answers[keyof Answers] | null;
  error: string;
}

export type Message =
  | Setup
  | Data
  | Run
  | Frames
  | Status
  | Answer
  | Download
  | { type: "unpin" }
  | { type: "overlay"; overlay: Overlay | null }
  | { type: "step"; step: Step | null }
  | { type: "play" }
  | { type: "pong" }
  | { type: "picture"; bundle: Record<string, string> }
  | { type: "notice"; text: string };

export type Command =
  | { type: "ask"; question: Question }
  | TabCommand
  | { type: "open_example"; name: string }
  | { type: "move_slider"; name: string; label: string; move: number }
  | { type: "step"; epoch: number }
  | { type: "ping" | "send_pictures" }
  | { type: "resend" | "pin" | "unpin" | "leave_steps" };

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
};

interface ArrayReference {
  $array: keyof typeof ARRAYS;
  at: number;
  bytes: number;
}

/** Return a packet's messages with their arrays in place. */
export function unpack({ messages, buffer }: Packet): Message[] {
  // Hosts deliver buffers or views, at any offset. Copying also aligns each array.
  const bytes = ArrayBuffer.isView(buffer)
    ? new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength)
    : new Uint8Array(buffer);
  const revive = (value: unknown): unknown => {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map(revive);
    if ("$array" in value) {
      const { $array, at, bytes: length } = value as ArrayReference;
      return new ARRAYS[$array](bytes.slice(at, at + length).buffer);
    }
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, revive(part)]));
  };
  return revive(messages) as Message[];
}
