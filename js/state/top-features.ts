/** What stands for a node of a map of sparse rows: its top features and its nearest rows. */

import type { ComputedLayer } from "../tabs/answers";
import { COMPUTED_LAYERS } from "./computed-layers";
import type { Layer } from "./layers";
import type { Session } from "./session";
import type { Snapshot } from "./snapshot";

export type TopFeatures = NonNullable<ComputedLayer["topFeatures"]>;

/** Those of the final map, once it is the one shown. */
export function topFeatures(
  { data, final, run }: Snapshot,
  session: Session,
  layer: Layer,
): TopFeatures | null {
  if (!data.isSparse || !final) return null;
  const about = { run: run.id, pinned: run.pinned, name: "top_features", options: null };
  const question = { kind: "layer", ...about } as const;
  const isLayerDue = Object.hasOwn(COMPUTED_LAYERS, session.link.get("layer")) && !layer.computed;
  // Only one layer can be asked for at a time, and the one on screen comes first.
  return session.questions.ask(question, !isLayerDue)?.topFeatures ?? null;
}
