// The manual's commands for the two programs, on the sample trace.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support-js/traces.mjs';
import { PAGES } from './pages.mjs';

const PATH = [resolve(ROOT, process.env.BIN ?? 'target/debug'), process.env.PATH].join(delimiter);
// These need a board, or what one left. Only their options are checked here, and the rigs run them.
const NEEDS_MORE = /^hw-bridge |--follow|--elf| misses$/;

function commandsOf(text) {
  const blocks = [...text.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block).join('');
  const lines = blocks.replaceAll('\\\n', ' ').split('\n');
  return lines
    .map((line) => line.replace(/ +# .*| \|\| \{$/, '').trim())
    .filter((line) => /^(ctf|hw-bridge) /.test(line));
}

function folderWithSample(context) {
  const folder = mkdtempSync(join(tmpdir(), 'ctf-manual-'));
  context.after(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'trace'));
  execFileSync('tar', ['-xf', join(ROOT, 'fixtures/sample.tar.xz'), '--strip-components=1'], {
    cwd: join(folder, 'trace'),
  });
  copyFileSync(join(ROOT, 'fixtures/sample.toml'), join(folder, 'board.toml'));
  return folder;
}

for (const [page, text] of PAGES) {
  const commands = commandsOf(text);
  if (commands.length === 0) continue;
  test(`the commands of ${page} work`, (context) => {
    const cwd = folderWithSample(context);
    const env = { ...process.env, PATH, PORT: 'port', DURATION: '1s', metadata: 'metadata' };
    for (const command of commands) {
      const line = NEEDS_MORE.test(command) ? `${command} --help` : command;
      const done = spawnSync('sh', ['-c', line], {
        cwd,
        env,
        encoding: 'utf8',
        maxBuffer: 1 << 26,
      });
      // The sample has a loss.
      const status = line.includes("--assert 'losses == 0'") && line === command ? 1 : 0;
      assert.equal(done.status, status, `${line}\n${done.stderr}`);
      if (/^ctf (print|info|stats) /.test(line)) assert.notEqual(done.stdout, '', line);
    }
  });
}
