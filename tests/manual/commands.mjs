// A manual's commands for the two programs, on the sample trace.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support-js/traces.mjs';
import { commandBlocks } from './pages.mjs';

const PATH = [resolve(ROOT, process.env.BIN ?? 'target/debug'), process.env.PATH].join(delimiter);
// These need a board, or what one left. Only their options are checked here: `captures.mjs` runs
// those that the simulator can serve.
const NEEDS_MORE = /^hw-bridge |--follow|--elf| misses$/;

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

/** `pages` has the text of each page, by its path. */
export function testCommands(pages) {
  for (const [page, text] of pages) {
    const commands = commandBlocks(text).flat();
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
        if (/^ctf (print|info|stats|diff) (?!.* > \S+\.json)/.test(line))
          assert.notEqual(done.stdout, '', line);
      }
    });
  }
}
