// The view that an address holds for a trace.

import { contentOf } from '../opening/content.js';
import type { Input } from '../opening/input.js';
import { changed } from '../state/changing.js';
import { fragmentText, type TraceIdentity, viewIn } from '../state/fragment.js';
import { FRESH_VIEW, type View } from '../state/view.js';

async function identityOf(
  { name, source, rules }: Input,
  hasContent: boolean,
): Promise<TraceIdentity> {
  return { name, rules, content: hasContent ? await contentOf(source) : undefined };
}

function freshView({ rules = '' }: Input): View {
  return { ...FRESH_VIEW, rules };
}

/** `droppedRules` are those that the user has just given, which no address overrides. */
export async function linkedView(
  fragment: URLSearchParams,
  input: Input,
  droppedRules?: string,
): Promise<View> {
  const identity = await identityOf(input, fragment.has('content'));
  const view = { ...freshView(input), ...viewIn(fragment, identity) };
  return changed(view, { rules: droppedRules ?? view.rules });
}

/** `link` is what in the fragment names the trace. */
export async function fragmentFor(
  link: readonly [string, string][],
  input: Input,
  view: View,
): Promise<string> {
  const text = async (hasContent: boolean) =>
    fragmentText(link, await identityOf(input, hasContent), view, freshView(input));
  // The files are read only once there is a view to keep.
  return link.length > 0 || !(await text(false)) ? text(false) : text(true);
}
