// What follows from a change to the view.

import { assertionsIn, assertionText, hasRule, plotText } from './rules-text.js';
import { DRAFTED, type View } from './view.js';

/** Text that is applied ends its draft. What new rules have already is no longer kept beside them. */
export function changed(old: View, part: Partial<View>): View {
  const view = { ...old, ...('cursor' in part && { linkedCursor: undefined }), ...part };
  const drafts = Object.entries(view.typed).filter(
    ([key]) => !DRAFTED.some((its) => its === key && its in part),
  );
  const typed =
    drafts.length < Object.keys(view.typed).length ? Object.fromEntries(drafts) : view.typed;
  if (part.rules === undefined) return { ...view, typed };
  const isNew = (text: string) => !hasRule(view.rules, text);
  const plots = view.plots.filter((plot) => isNew(plotText(plot)));
  const all = assertionsIn(view.assertions);
  const assertions = all.filter((its) => isNew(assertionText(its)));
  return {
    ...view,
    typed,
    plots: plots.length < view.plots.length ? plots : view.plots,
    assertions: assertions.length < all.length ? assertions.join('; ') : view.assertions,
  };
}
