/** Questions about the segments, whose answers hold until the next edit. */

import type { Question } from "../protocol";
import type { Session } from "./session";

type Kind = "clusters" | "profile" | "stability" | "code";

export function aboutSegments<K extends Kind>(
  kind: K,
  run: { id: number; pinned?: boolean },
  { link }: Session,
  more: object = {},
): Question<K> {
  const options = { revision: link.get("_segments_revision"), ...more };
  return { kind, run: run.id, pinned: run.pinned, k: link.get("n_clusters"), options };
}

/** Whether code and tables have the segments, as `uses_segments` says in Python. */
export function usesSegments({ link }: Session): boolean {
  return link.get("n_clusters") !== null || link.get("layer") === "clusters";
}
