/** Everything that the panels draw for one run in one animation frame. */

import type { Column, Data, Overlay } from "../protocol";
import { type Color, colorOf, fromHex, fromShares, Palette, type Scale, share } from "./colors";
import { type Layer, layerOf } from "./layers";
import { sameUnits } from "./pinning";
import type { Session } from "./session";
import { Snapshot } from "./snapshot";
import type { CategoryCounts } from "./summaries";
import { type TopFeatures, topFeatures } from "./top-features";

export interface RenderState {
  snapshot: Snapshot;
  layer: Layer;
  palette: Palette;
  scale: Scale | null;
  /** Each node's colour; null where the layer has no value. */
  colors: (Color | null)[];
  /** Each node's height on an elevation surface, from 0 to 1. */
  heights: Float32Array;
  /** What colours the rows. */
  column: Column | null;
  rows: { colors: Color[]; scale: Scale | null } | null;
  mix: CategoryCounts | null;
  overlay: Overlay | null;
  top: TopFeatures | null;
}

/** The hovered and the selected nodes of a run's panels. */
export interface Highlight {
  hover: number;
  /** 1 for each selected node; null without a selection. */
  selected: Uint8Array | null;
}

/** Builds the render states of the current and the pinned run, and reuses what has not changed. */
export class RenderStates {
  current: RenderState | null = null;
  pinned: RenderState | null = null;
  #revision = -1;
  #palette?: Palette;
  #rows = new WeakMap<Column | Float32Array, RenderState["rows"]>();

  update(session: Session): void {
    if (this.#revision === session.revision) return;
    this.#revision = session.revision;
    const { setup, data, current, pinned, overlay } = session.store;
    if (!setup || !data) return;
    this.#palette ??= new Palette(setup.palette);
    const palette = this.#palette;
    const parts = [current, pinned].map((recording) => {
      if (!recording?.frames.length) return null;
      const snapshot = new Snapshot(session, data, recording);
      return { snapshot, layer: layerOf(snapshot, session) };
    });
    [this.current, this.pinned] = parts.map((part) => {
      if (!part) return null;
      const { snapshot, layer } = part;
      // Two runs side by side share one scale, unless it shows distances in unlike units.
      const isDistance = ["umatrix", "errors"].includes(layer.scalar?.scale ?? "");
      const isApart = isDistance && current && pinned && !sameUnits(current.run, pinned.run);
      if (isApart) layer.note = [layer.note, "own units and scale"].filter(Boolean).join(", ");
      const alike = isApart
        ? [part]
        : parts.filter((other) => other?.layer.caption === layer.caption);
      const scale = commonScale(
        palette,
        alike.filter((other) => other !== null),
      );
      const relief = layer.scalar?.values ?? snapshot.umatrix;
      const reliefScale = scale ?? palette.scale("umatrix", relief, snapshot.wild());
      const column = layer.column ?? data.labels;
      if (column && !this.#rows.has(column)) this.#rows.set(column, palette.rows(column));
      const own = layer.column || layer.mix ? null : this.#ownColors(data, palette);
      const labels = data.labels?.kind === "category" ? snapshot.mix(data.labels).value : null;
      return {
        snapshot,
        layer,
        palette,
        scale,
        colors: nodeColors(snapshot.nodes, layer, scale, palette),
        heights: new Float32Array(snapshot.nodes).map((_, i) => share(reliefScale, relief[i]) || 0),
        column: own ? null : column,
        rows: own ?? (column && this.#rows.get(column)) ?? null,
        // One colour has one meaning: the labels give theirs up while the rows show something else.
        mix: layer.mix ?? (layer.column ? labels?.inGrey() : labels) ?? null,
        overlay: overlay?.run === snapshot.run.id ? overlay : null,
        top: topFeatures(snapshot, session, layer),
      };
    });
  }

  #ownColors({ ownColors }: Data, { missing }: Palette): RenderState["rows"] {
    if (!ownColors) return null;
    const known = this.#rows.get(ownColors);
    const rows = known ?? {
      colors: fromShares(ownColors).map((one) => one ?? missing),
      scale: null,
    };
    this.#rows.set(ownColors, rows);
    return rows;
  }
}

/** Node numbers mean nothing across runs, so a selection belongs to the current one alone. */
export function highlightOf(
  { snapshot }: RenderState,
  { hover, lassoed, link }: Session,
): Highlight {
  const nodes = snapshot.run.pinned ? [] : (lassoed ?? link.get("selected_nodes"));
  const selected = nodes.length ? new Uint8Array(snapshot.nodes) : null;
  if (selected) for (const node of nodes) selected[node] = 1;
  const here = hover?.pinned === snapshot.run.pinned && hover.node < snapshot.nodes;
  return { hover: here ? hover.node : -1, selected };
}

/** The nodes for which `test` holds. */
export function nodesWhere(count: number, test: (node: number) => boolean): number[] {
  return Array.from({ length: count }, (_, node) => node).filter(test);
}

function commonScale(
  palette: Palette,
  parts: { snapshot: Snapshot; layer: Layer }[],
): Scale | null {
  const [first, second = first] = parts.map(({ snapshot, layer: { scalar } }) => {
    const wild = scalar?.scale === "counts" ? undefined : snapshot.wild();
    return scalar && palette.scale(scalar.scale, scalar.range ?? scalar.values, wild);
  });
  if (!first || !second) return null;
  return {
    colors: first.colors,
    isDate: parts[0].layer.scalar?.isDate,
    low: Math.min(first.low, second.low),
    high: Math.max(first.high, second.high),
    clipped: [first.clipped[0] || second.clipped[0], first.clipped[1] || second.clipped[1]],
  };
}

function nodeColors(nodes: number, layer: Layer, scale: Scale | null, palette: Palette) {
  const { scalar, clusters, mix, levels, column } = layer;
  if (layer.rgb) return fromShares(layer.rgb);
  const ofLevel = levels && column?.kind === "category" ? column.colors.map(fromHex) : [];
  return Array.from({ length: nodes }, (_, node) => {
    if (scalar && scale) return colorOf(scale, scalar.values[node]);
    if (clusters) return palette.cluster(clusters.groups[node]);
    if (levels) return ofLevel[levels[node]] ?? null;
    return mix?.colors[mix.commonest(node)] ?? null;
  });
}
