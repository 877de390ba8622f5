// The installed package against `ctf print`, on the shared inputs whose true times are known.

import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { asPrinted, printed } from '../support-js/captures.mjs';
import { readAll } from '../support-js/installed.mjs';

const TRUTH = join(process.env.SHARED, 'truth');
const inside = (folder) => readdirSync(join(TRUTH, folder)).map((name) => `${folder}/${name}`);
const FOLDERS = [
  ...inside('cases/streams').map((path) => `${path}/trace`),
  ...inside('recordings/zephyr').map((path) => `${path}/trace`),
  ...inside('cases/stored').flatMap(inside),
].filter((path) => existsSync(join(TRUTH, path, 'metadata')));
assert.ok(FOLDERS.length > 20);

for (const path of [...FOLDERS, 'cases/streams/overlapping-snapshots/flight']) {
  test(path, async () => {
    const { events } = await readAll(join(TRUTH, path));
    assert.deepEqual(asPrinted(events), printed(join(TRUTH, path)));
  });
}

for (const name of ['ring.bin', 'ram.bin']) {
  test(`a crash's ${name}`, async () => {
    const [path, metadata] = [name, 'metadata'].map((its) =>
      join(TRUTH, 'recordings/freertos/crash', its),
    );
    const { events } = await readAll(path, { metadata });
    assert.equal(events.at(-1).name, 'fault');
    assert.deepEqual(asPrinted(events), printed(path, '--metadata', metadata));
  });
}
