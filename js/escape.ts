/** What the Escape key does, wherever in a view the focus is. */

import type { Session } from "./state/session";

const OPEN = ['.sw-button[aria-expanded="true"]', '[data-action="enlarge"][aria-pressed="true"]'];

/** Undo one thing: a drawer, an enlarged panel, the selection or the path. Then leave the view. */
export function dismiss(root: HTMLElement, session: Session, event: KeyboardEvent): void {
  const { link } = session;
  const focused = event.target as HTMLElement;
  // A text field has its own use for the key.
  if (focused.matches("textarea, input:not([type=range], [type=checkbox])")) return;
  event.preventDefault();
  event.stopPropagation();
  const open = OPEN.flatMap((selector) => [...root.querySelectorAll<HTMLElement>(selector)]).filter(
    (button) => button.offsetParent,
  );
  const closer = open.find((button) => button === focused) ?? open[0];
  const hasPath = link.get("time") !== null;
  if (hasPath && focused.matches('[data-control="time"]')) link.set("time", null);
  else if (closer) closer.click();
  else if (link.get("selected_nodes").length) session.select([]);
  else if (hasPath) link.set("time", null);
  else {
    focused.blur();
    root.closest<HTMLElement>(".jp-Cell")?.focus({ preventScroll: true });
    return;
  }
  // A control that has just been hidden would take the focus out of the view with it.
  if (closer && !focused.offsetParent) closer.focus({ preventScroll: true });
}
