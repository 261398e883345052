/** What Python answers for the tabs and the computed layers, and the commands that they send. */

import type { Indices, ScaleName } from "../protocol";

export interface Page {
  /** The position of the page's first entry among all. */
  first: number;
  total: number;
  perPage: number;
}

export type Transform = string | [name: string, parameter: number] | null;

export interface ColumnLine {
  name: string;
  kind: "number" | "date" | "duration" | "category" | "text";
  gaps: number;
  /** Rows in equal bins, or of the commonest levels. */
  bars: Float32Array;
  extent: string;
  trained: boolean;
  switchable: boolean;
  transformable: boolean;
  weight: number;
  transform: Transform;
  /** Why it is left out, or "". */
  reason: string;
}

export interface Clusters {
  groups: Indices;
  count: number;
  /** Only the current run's segments have names; other numbers of clusters are plain. */
  named?: {
    names: string[];
    /** Where each name goes, in the lattice's x and y. */
    places: Float32Array;
    /** What retraining or another number has done to the edits, or "". */
    note: string;
    /** Says so if the data has no real groups. */
    finding: string;
    isEdited: boolean;
    canUndo: boolean;
    canRedo: boolean;
  };
}

/** Lists by segment end with one more entry, for all rows. */
export interface Profile {
  sizes: number[];
  shares: string[];
  /** `salience` is about how many standard deviations a segment lies above all rows. */
  lines: { name: string; cells: string[]; salience: Float32Array }[];
  perPage: number;
  /** Whether the whole profile has more lines than these. */
  isCut: boolean;
}

/** A null column means the rows' names. */
export type Sort = { column: string | null; descending: boolean } | null;

export interface Rows extends Page {
  title: string;
  names: string[];
  nodes: number[];
  segments: string[] | null;
  columns: { name: string; cells: string[] }[];
  firstColumn: number;
  totalColumns: number;
}

export type Groups = [column: string, first: string | null, second: string | null];

export interface ComputedLayer {
  caption: string;
  note?: string;
  values?: Float32Array | Indices;
  scale?: ScaleName;
  range?: number[];
  /** Each node's position among `classes`. */
  levels?: Indices;
  classes?: string[];
  /** For each node, its value in each of the features named. */
  stars?: { names: string[]; values: Float32Array };
  /** The first few names on each node, and how many rows it has. */
  rowNames?: { names: string[][]; counts: Indices };
  /** For each node, its most telling features and the names of its nearest rows. */
  topFeatures?: { names: string[][]; exemplars?: string[][] };
  groups?: { chosen: Groups; columns: string[]; levels: string[] };
}

export interface TabAnswers {
  clusters: Clusters;
  code: string;
  columns: Page & {
    lines: ColumnLine[];
    rows: number;
    categories: number;
    trainedCategories: number;
  };
  layer: ComputedLayer;
  profile: Profile;
  relevance: { names: string[]; shares: number[]; total: number };
  rows: Rows;
  /** Each line is a measure, the map's score and the baseline's. */
  score: { lines: string[][]; method: string };
  /** Both are empty if the test is too slow to run unasked. */
  stability: { values: (number | null)[]; verdicts: string[] };
}

/** The answers that only a tab shows, for which no canvas needs painting again. */
export const TAB_ONLY = new Set([
  "code",
  "columns",
  "profile",
  "relevance",
  "rows",
  "score",
  "stability",
]);

export type FileRequest =
  | { file: "report" | "segments" }
  | { file: "rows"; epoch?: number; nodes: number[]; search: string; sort: Sort };

export interface Download {
  type: "download";
  token: string;
  name: string;
  bytes: Uint8Array<ArrayBuffer> | null;
  error: string;
}

export type TabCommand =
  | { type: "switch_column"; name: string; on: boolean }
  | { type: "weigh_column"; name: string; weight: number }
  | { type: "transform_column"; name: string; transform: Transform }
  | { type: "switch_categories"; on: boolean }
  | { type: "edit_segments"; action: "undo" | "redo" }
  | { type: "edit_segments"; action: "rename" | "merge" | "move"; arguments: unknown[] }
  | ({ type: "download"; token: string } & FileRequest);
