import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importPage } from './modules.mjs';

const { FRESH_VIEW, allRules, changed, fragmentOf, fragmentText, viewIn } = await importPage(
  'state/view',
  'state/fragment',
  'state/changing',
  'state/rules-text',
);

const TRACE = { name: 'trace', content: 'abc', rules: undefined };
const PLOT = { name: 'a & b', when: `name == "it's"`, field: 'x', split: undefined };
const read = (text, trace = TRACE) => viewIn(fragmentOf(`file:///v.html#${text}`), trace);

test('every part of a view comes back from its address, and no draft does', () => {
  const parts = {
    window: { begin: -5, end: 2 ** 50 },
    selection: { begin: 1, end: 1 },
    linkedCursor: '12:0:3:4',
    filter: 'a + b == "#&%é"',
    isHiding: false,
    timeMode: 'cycles',
    tab: 'findings',
    columns: ['name', '["payload","a.b"]'],
    plots: [PLOT],
    rules: 'builtin = false\n',
    assertions: 'max(a) < 1us; losses == 0',
    timing: { anchor: true, shifts: [{ trace: 'a', offset: '-1s', driftPpm: 2 }], align: ['m'] },
    folded: ['CPUs'],
    unfolded: ['Spans'],
    hidden: ['a/b/c'],
    pinned: ['d/e/f', 'g,h'],
    laneSearch: 'isr',
    isFollowing: false,
    trailNs: 500,
    run: 0,
  };
  const view = { ...parts, cursor: '12:1:3:4', typed: { filter: 'half' } };
  assert.deepEqual(Object.keys(view).sort(), Object.keys(FRESH_VIEW).sort());
  assert.deepEqual(read(fragmentText([], TRACE, view, FRESH_VIEW)), parts);
  assert.equal(fragmentText([], TRACE, FRESH_VIEW, FRESH_VIEW), '');
});

test('a view is for the trace of its name and its content', () => {
  const text = fragmentText([], TRACE, { ...FRESH_VIEW, filter: 'a' }, FRESH_VIEW);
  assert.deepEqual(read(text, { ...TRACE, name: 'other' }), {});
  assert.deepEqual(read(text, { ...TRACE, content: 'abd' }), {});
  assert.deepEqual(read('trace=trace&filter=a'), { filter: 'a' });
});

test('edits of rules give way once the trace comes with other rules', () => {
  const fresh = { ...FRESH_VIEW, rules: 'old' };
  const text = fragmentText([], TRACE, { ...fresh, rules: 'edited' }, fresh);
  assert.deepEqual(read(text, { ...TRACE, rules: 'old' }), { rules: 'edited' });
  assert.deepEqual(read(text, { ...TRACE, rules: 'new' }), {});
});

test('what makes no sense in an address is left out', () => {
  assert.deepEqual(read('view=9_1&select=x&cursor=<b>&tab=none&clocks={&run=0&trail=-1'), {});
});

test('saved rules take the place of the plots and the assertions that they have', () => {
  const view = { ...FRESH_VIEW, plots: [PLOT], assertions: 'count(a == ";") > 0; losses == 0' };
  const rules = allRules(view);
  for (const text of [rules, rules.replaceAll('\n', '\r\n')]) {
    const loaded = changed(
      { ...view, assertions: `${view.assertions}; events > 1` },
      { rules: text },
    );
    assert.deepEqual([loaded.plots, loaded.assertions], [[], 'events > 1']);
  }
  assert.equal(allRules({ ...view, rules }), rules);
  const fromWindows = rules.replaceAll('\n', '\r\n');
  assert.equal(allRules({ ...view, rules: fromWindows }).trim(), fromWindows.trim());
});

test('applying a text ends its own draft alone', () => {
  const view = { ...FRESH_VIEW, typed: { filter: 'a', rules: 'b' } };
  assert.deepEqual(changed(view, { filter: '' }).typed, { rules: 'b' });
  assert.equal(changed(view, { tab: 'rules' }).typed, view.typed);
});
