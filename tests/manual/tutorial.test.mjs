// The tutorial's commands in their order, each held to the output that it shows.
// `tests/browser/tutorial.test.mjs` has its steps in the browser, and `make demo`.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BIN } from '../support-js/programs.mjs';
import { writeFolder } from '../support-js/traces.mjs';
import { PAGES } from './pages.mjs';

const BLOCKS = [...PAGES.get('docs/tutorial.md').matchAll(/```(sh|text)\n(.*?)```/gs)];
const END_OF_BLOCK = '\f';

const spaced = (text) => text.trim().replace(/\s+/g, ' ');

/** The text that is shown, in which a line of dots stands for any. */
function patternOf(shown) {
  const literal = (part) => spaced(part).replace(/[^\w ]/g, '\\$&');
  return RegExp(
    `^${shown
      .split(/^\.\.\.$/m)
      .map(literal)
      .join('.*')}$`,
  );
}

test('the commands of the tutorial give what it shows', () => {
  const checkout = writeFolder({});
  mkdirSync(join(checkout, 'target/demo/capture'), { recursive: true });
  for (const program of ['ctf', 'hw-bridge']) {
    symlinkSync(join(BIN, program), join(checkout, 'target/demo', program));
  }
  const steps = BLOCKS.flatMap(([, language, lines], index) => {
    const [, nextLanguage, shown] = BLOCKS[index + 1] ?? [];
    const isRun = language === 'sh' && lines !== 'make demo\n';
    return isRun ? [{ lines, shown: nextLanguage === 'text' ? shown : undefined }] : [];
  });
  const script = steps.map(({ lines }) => {
    const checked = lines.replace(/ +# exits with 1$/m, () => ' && exit 9 || test $? = 1');
    return `${checked}printf '${END_OF_BLOCK}'\n`;
  });
  const done = spawnSync('sh', ['-ec', script.join('')], { cwd: checkout, encoding: 'utf8' });
  assert.equal(done.status, 0, done.stderr);

  const outputs = done.stdout.split(END_OF_BLOCK);
  for (const [index, { shown }] of steps.entries()) {
    if (shown) assert.match(spaced(outputs[index]), patternOf(shown));
  }
  const shownCount = BLOCKS.filter(([, language]) => language === 'text').length;
  assert.equal(steps.filter(({ shown }) => shown).length, shownCount);
});
