/** The layers that Python works out on the final map. */

import type { Column } from "../protocol";
import type { ComputedLayer } from "../tabs/answers";
import type { Layer } from "./layers";
import type { Session } from "./session";
import type { Snapshot } from "./snapshot";

export const COMPUTED_LAYERS = {
  prediction: "Prediction",
  comparison: "Compare groups",
  row_names: "Row names",
  top_features: "Top features",
  star_glyphs: "Stars",
  pmatrix: "P-Matrix",
  ustar: "U*-Matrix",
};
type Name = keyof typeof COMPUTED_LAYERS;

function question(name: string, { run }: Snapshot, { link }: Session) {
  const options = name === "comparison" ? link.get("compare") : null;
  return { kind: "layer", run: run.id, pinned: run.pinned, name, options } as const;
}

/** Those that do not suit the data, or that an exported page does not hold. */
export function absentLayers({ store, link, questions }: Session): string[] {
  const { data, current } = store;
  const isHeld = (name: string) => {
    const options = name === "comparison" ? link.get("compare") : null;
    return questions.ask({ kind: "layer", run: current?.run.id ?? 0, name, options }, false);
  };
  if (link.kernel() === "none") return Object.keys(COMPUTED_LAYERS).filter((name) => !isHeld(name));
  const unnamed = !data?.hasRowNames && link.get("layer") !== "row_names";
  return [...(data?.target === null ? ["prediction"] : []), ...(unnamed ? ["row_names"] : [])];
}

/** The layer, or else the U-Matrix with the reason. `waiting` is that of a missing answer. */
export function computedLayer(
  name: string,
  snapshot: Snapshot,
  session: Session,
  standIn: Layer,
  waiting: string,
): Layer {
  const title = COMPUTED_LAYERS[name as Name];
  if (!snapshot.ended) return { ...standIn, note: `${title}: when training ends` };
  const asked = question(name, snapshot, session);
  const found = session.questions.ask(asked);
  if (!found)
    return { ...standIn, note: `${title}: ${session.questions.failure(asked) || waiting}` };
  const { caption, values, scale, range, levels } = found;
  return {
    caption,
    note: [found.note, !snapshot.final && "final map"].filter(Boolean).join(", "),
    scalar: values && scale && { values, scale, range },
    levels,
    column: classColumn(found, snapshot, session),
    computed: found,
  };
}

/** The rows in the colour of their node's likeliest class, which is that of the same label. */
function classColumn(
  { levels, classes, caption }: ComputedLayer,
  { frame, data: { labels } }: Snapshot,
  { store }: Session,
): Column | undefined {
  if (!levels || !classes) return;
  const palette = store.setup?.palette.categories ?? [];
  const known = labels?.kind === "category" ? labels : null;
  const own = classes.map((name) => known?.colors[known.categories.indexOf(name)]);
  return {
    kind: "category",
    name: caption,
    categories: classes.slice(0, palette.length),
    colors: own.map((color, k) => (own.every(Boolean) && color) || palette[k % palette.length]),
    codes: frame.winners.map((node) => levels[node] ?? -1),
    missing: false,
  };
}

/** What a layer of names says about one node. */
export function describeComputed({ rowNames }: ComputedLayer, node: number): string | null {
  if (!rowNames) return null;
  const names = rowNames.names[node];
  return names.join(", ") + (rowNames.counts[node] > names.length ? ", …" : "");
}
