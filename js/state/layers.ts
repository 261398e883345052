/** The things that a map can be coloured by. */

import { count, date, number, whole } from "../format";
import type { Column, Frame, Indices, ScaleName, TrainedColumn } from "../protocol";
import type { Clusters, ComputedLayer } from "../tabs/answers";
import type { Range } from "./colors";
import { absentLayers, COMPUTED_LAYERS, computedLayer, describeComputed } from "./computed-layers";
import { columnPlane, isCategory, levelNames } from "./prototypes";
import { aboutSegments } from "./segments";
import type { Session } from "./session";
import type { Snapshot } from "./snapshot";
import type { CategoryCounts } from "./summaries";

export interface Layer {
  /** What the colours mean. */
  caption: string;
  /** Says so if the layer is not that of all rows at the epoch shown, or why it is empty. */
  note?: string;
  /** The scale spans `range` if there is one, else the values. */
  scalar?: { values: ArrayLike<number>; scale: ScaleName; range?: number[]; isDate?: boolean };
  mix?: CategoryCounts;
  clusters?: Clusters;
  /** What Python has worked out for this layer. */
  computed?: ComputedLayer;
  /** Each node's position among the categories of `column`. */
  levels?: Indices;
  /** The codebook, drawn as one map per column or as one picture per node. */
  planes?: Float32Array;
  glyphs?: Float32Array;
  arrows?: Indices;
  /** Each node's own red, green and blue. */
  rgb?: ArrayLike<number>;
  /** The column that the rows take their colours from, in place of the labels. */
  column?: Column;
}

type Maker = (snapshot: Snapshot, session: Session) => Layer;

const scalar = (caption: string, values: ArrayLike<number>, scale: ScaleName): Layer => ({
  caption,
  scalar: { values, scale },
});
const umatrix = (snapshot: Snapshot) =>
  scalar("distance to neighbours", snapshot.umatrix, "umatrix");
const hits = (snapshot: Snapshot): Layer => {
  const { value, note } = snapshot.hits();
  return { ...scalar("rows per node", value, "counts"), note };
};

const LAYERS: Record<string, [title: string, make: Maker]> = {
  umatrix: ["U-Matrix", umatrix],
  hits: ["Hits", hits],
  error: ["Node error", errors],
  labels: [
    "Label mix",
    (snapshot) =>
      snapshot.data.labels ? summary(snapshot, snapshot.data.labels) : umatrix(snapshot),
  ],
  clusters: ["Segments", clusters],
  planes: ["Component planes", (snapshot, session) => codebook("planes", snapshot, session)],
  prototypes: ["Prototypes", (snapshot, session) => codebook("glyphs", snapshot, session)],
  dwell: ["Dwell time", ({ frame }) => scalar("mean stay, in rows", frame.dwell ?? [], "counts")],
  transitions: ["Transitions", transitions],
  colors: ["Own colours", ownColors],
};

/** The layers on offer, as [value, title]: first those of the map, then the columns. */
export function layerChoices(session: Session): [string, string][][] {
  const { data } = session.store;
  const absent = [
    ...(data?.labels ? [] : ["labels"]),
    ...(data?.sequence ? [] : ["dwell", "transitions"]),
    ...(data?.ownColors ? [] : ["colors"]),
    ...(data?.isSparse ? ["planes", "prototypes"] : ["top_features"]),
    ...absentLayers(session),
  ];
  const titles = Object.entries(LAYERS).map(([name, [title]]): [string, string] => [name, title]);
  titles.push(...Object.entries(COMPUTED_LAYERS));
  return [
    titles.filter(([name]) => !absent.includes(name)),
    (data?.columns ?? []).map(({ name }) => [layerOfColumn(name), name]),
  ];
}

/** The layer that shows a column, whose name may also be a layer's. */
export function layerOfColumn(name: string): string {
  const clashes = Object.hasOwn(LAYERS, name) || Object.hasOwn(COMPUTED_LAYERS, name);
  return clashes || name.startsWith("column:") ? `column:${name}` : name;
}

export function layerOf(snapshot: Snapshot, session: Session): Layer {
  if (snapshot.step) {
    const values = snapshot.step.strength;
    return {
      caption: "pull h of the neighbourhood",
      scalar: { values, scale: "counts", range: [0, 1] },
    };
  }
  const name = session.link.get("layer");
  if (Object.hasOwn(LAYERS, name)) return LAYERS[name][1](snapshot, session);
  if (Object.hasOwn(COMPUTED_LAYERS, name))
    return computedLayer(name, snapshot, session, umatrix(snapshot), waiting(session));
  return columnLayer(name.replace(/^column:/, ""), snapshot, session);
}

/** What a layer says about one node, for the tooltip. */
export function describe(layer: Layer, node: number, scale: Range | null): string | null {
  if (layer.clusters) return segmentName(layer.clusters, layer.clusters.groups[node]);
  if (layer.computed?.rowNames) return describeComputed(layer.computed, node);
  if (layer.levels && layer.column?.kind === "category")
    return `${layer.caption}: ${layer.column.categories[layer.levels[node]] ?? "a rarer level"}`;
  if (!layer.scalar) return null;
  const { values, isDate } = layer.scalar;
  const step = isDate && scale ? (scale.high - scale.low) / 30 : Infinity;
  return `${layer.caption}: ${isDate ? date(values[node], step) : number(values[node])}`;
}

function errors(snapshot: Snapshot): Layer {
  const { value, note } = snapshot.errors();
  return { ...scalar("mean distance of a node's rows", value, "errors"), note };
}

function transitions(snapshot: Snapshot): Layer {
  const arrows = snapshot.frame.transitions ?? undefined;
  if (!arrows?.length) return { ...hits(snapshot), note: "no row moves to another node" };
  const [most, fewest] = [arrows[2], arrows[arrows.length - 1]];
  const made =
    most === fewest
      ? `each made ${count(most, "time")}`
      : `made ${whole(fewest)} (thin) to ${whole(most)} times (thick)`;
  return {
    ...hits(snapshot),
    arrows,
    note: `arrows: ${arrows.length / 3} commonest moves, ${made}`,
  };
}

function ownColors(snapshot: Snapshot): Layer {
  const { run, frame, data, nodes } = snapshot;
  const prototypes =
    run.ownUnits && run.features.join() === "red,green,blue" && snapshot.prototypes();
  if (prototypes)
    return { caption: "each prototype's own colour", rgb: prototypes.value, note: prototypes.note };
  const sums = new Float64Array(3 * nodes);
  const rows = new Float64Array(nodes);
  frame.winners.forEach((node, row) => {
    if (node < 0) return;
    rows[node]++;
    for (let k = 0; k < 3; k++) sums[3 * node + k] += data.ownColors?.[3 * row + k] ?? 0;
  });
  return {
    caption: "mean colour of a node's drawn rows",
    rgb: sums.map((sum, i) => sum / rows[Math.floor(i / 3)]),
  };
}

function summary(snapshot: Snapshot, column: Column): Layer {
  if (column.kind === "category") {
    const { value, note } = snapshot.mix(column);
    return { caption: column.name, note, mix: value, column };
  }
  const { value, note } = snapshot.summary(column);
  const { name, isDate } = column;
  return { caption: `mean ${name}`, scalar: { values: value, scale: "values", isDate }, note };
}

function columnLayer(name: string, snapshot: Snapshot, session: Session): Layer {
  const { run } = snapshot;
  const trained = run.columns.find((column) => column.name === name);
  // A category shows its rows' levels, trained on or not.
  const isNumber = trained && !isCategory(trained);
  const prototypes = isNumber && run.ownUnits ? snapshot.prototypes() : null;
  if (trained && prototypes) {
    const values = columnPlane(run, trained, prototypes.value);
    return { ...scalar(`prototype ${name}`, values, "values"), note: prototypes.note };
  }
  const column = snapshot.column(name);
  if (column) return summary(snapshot, column);
  const offline = trained && !isNumber && session.link.kernel() !== "live";
  const fallback = offline && likeliestLevels(trained, snapshot, session);
  if (fallback) return fallback;
  const failure = session.questions.failure(
    snapshot.question("column", { name, epoch: undefined }),
  );
  return { caption: name, note: failure || waiting(session) };
}

/** Without Python the rows' own levels are unknown, so a category shows its prototypes'. */
function likeliestLevels(trained: TrainedColumn, snapshot: Snapshot, session: Session) {
  const prototypes = snapshot.prototypes();
  if (!prototypes) return null;
  const { run, frame } = snapshot;
  const levels = Int16Array.from(columnPlane(run, trained, prototypes.value));
  const palette = session.store.setup?.palette.categories ?? [];
  const categories = levelNames(run, trained);
  const column: Column = {
    kind: "category",
    name: trained.name,
    categories: categories.slice(0, palette.length),
    colors: categories.map((_, level) => palette[level % palette.length]),
    codes: frame.winners.map((node) => levels[node] ?? -1),
    missing: false,
  };
  const note = [prototypes.note, "rows in their node's colour"].filter(Boolean).join(", ");
  return { caption: `prototype ${trained.name}`, levels, column, note };
}

function clusters(snapshot: Snapshot, session: Session): Layer {
  if (!snapshot.ended) return { caption: "segments", note: "found when training ends" };
  const question = aboutSegments("clusters", snapshot.run, session);
  const failure = session.questions.failure(question);
  // While an edit is under way the segments before it stay, so that the map does not blink.
  const isDue = !failure && session.link.kernel() === "live";
  const before = isDue ? CLUSTER_COLUMNS.get(snapshot.last)?.[0] : undefined;
  const found = session.questions.ask(question) ?? before;
  if (!found) return { caption: "segments", note: failure || waiting(session) };
  const origin = found.named?.isEdited ? " (edited)" : question.k === null ? " (suggested)" : "";
  const caption = count(found.count, found.named ? "segment" : "cluster") + origin;
  return {
    caption,
    clusters: found,
    column: clusterColumn(snapshot.last, found, session.store.setup?.palette.categories ?? []),
    note: [!snapshot.final && "final map", found.named?.note].filter(Boolean).join(" · "),
  };
}

function segmentName({ named }: Clusters, k: number): string {
  return named?.names[k] ?? `cluster ${k}`;
}

const CLUSTER_COLUMNS = new WeakMap<Frame, [Clusters, Column]>();

/** Each drawn row's cluster. The same column comes back for as long as it holds. */
function clusterColumn(frame: Frame, found: Clusters, palette: string[]): Column {
  const known = CLUSTER_COLUMNS.get(frame);
  if (known?.[0] === found) return known[1];
  const column: Column = {
    kind: "category",
    name: "segment",
    categories: Array.from({ length: Math.min(found.count, palette.length) }, (_, k) =>
      segmentName(found, k),
    ),
    colors: Array.from({ length: found.count }, (_, k) => palette[k % palette.length]),
    codes: frame.winners.map((node) => found.groups[node] ?? -1),
    missing: false,
  };
  CLUSTER_COLUMNS.set(frame, [found, column]);
  return column;
}

function codebook(as: "planes" | "glyphs", snapshot: Snapshot, session: Session): Layer {
  const found = snapshot.prototypes();
  if (!found) {
    return {
      caption: "prototypes",
      note: session.timeline.playing ? "pause to see" : waiting(session),
    };
  }
  const units = snapshot.run.ownUnits ? "" : "shapes, without units";
  const note = [found.note, units].filter(Boolean).join(", ");
  return { ...umatrix(snapshot), [as]: found.value, note };
}

export function waiting(session: Session): string {
  return session.link.kernel() === "live" ? "working…" : "needs a running kernel";
}
