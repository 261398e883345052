/** The figures beside the timeline. */

import { count, number, percent, whole } from "../format";
import { sameUnits, sharedColumns } from "./pinning";
import type { Snapshot } from "./snapshot";

export interface Reading {
  /** Whose figures these are, if there are two runs. */
  run: string;
  text: string;
  help: string;
}

const ERRORS =
  "QE: the mean distance from a row to its node. TE: the share of rows whose two best nodes are not neighbours.";

/** One reading for each run. Two runs are given only in measures that both share. */
export function readings(current: Snapshot, pinned?: Snapshot): Reading[] {
  const isAlike = !pinned || sameUnits(current.run, pinned.run);
  const names = pinned && !isAlike ? sharedColumns(current.run, pinned.run) : [];
  const unlike =
    " The runs measure distance in different units, so QE cannot be compared. Variance explained" +
    ` is the share of a column's variance that lies between nodes, averaged over ${count(names.length, "column")}.`;
  return (pinned ? [pinned, current] : [current]).map((snapshot) => {
    const { sigma, rate, qe, te, sample } = snapshot.frame;
    const figures = [
      `σ ${number(sigma)}`,
      !pinned && `η ${number(rate)}`,
      !isAlike && `variance explained ${percent(snapshot.ask("explained", { names }))}`,
      isAlike && `QE ${number(qe)}`,
      `TE ${percent(te)}${sample ? ` (sample of ${whole(sample)})` : ""}`,
    ];
    return {
      run: pinned ? (snapshot === pinned ? "Pinned" : "Current") : "",
      text: figures.filter(Boolean).join("   "),
      help: ERRORS + (isAlike ? "" : unlike),
    };
  });
}
