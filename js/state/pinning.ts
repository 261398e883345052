/** What may be set side by side when one run is pinned beside another. */

import type { Run } from "../protocol";

/** The settings that leave distances in their units. Any other may change them. */
const SAME_UNITS = new Set(
  `shape topology toroidal init schedule adaptive sigma learning_rate algorithm shuffle neighborhood
  epochs tol subsample backend n_jobs random_state context_weight context_influence`.split(/\s+/),
);

/** The names of the settings in which two runs differ. */
export function differences({ settings: own }: Run, { settings: other }: Run): string[] {
  return Object.keys(own).filter((name) => own[name] !== other[name]);
}

/** Whether the two runs' QE, U-Matrix and node errors can be compared. */
export function sameUnits(a: Run, b: Run): boolean {
  return (
    JSON.stringify(a.features) === JSON.stringify(b.features) &&
    differences(a, b).every((name) => SAME_UNITS.has(name))
  );
}

/** As `shared_columns` in somwidget/explorer/controller/pinning.py. */
export function sharedColumns(current: Run, pinned: Run): string[] {
  const [own, other] = [current, pinned].map(({ columns }) => columns.map(({ name }) => name));
  const others = new Set(other);
  const both = own.filter((name) => others.has(name));
  return both.length ? both : [...own, ...other];
}
