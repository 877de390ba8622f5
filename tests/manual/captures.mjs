// A manual's `hw-bridge` commands against the simulated board, each with the `ctf` commands that
// follow it. The simulator is no USB device, so `--usb` is left to the rigs.

import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { POINTERS_ELF } from '../support-js/traces.mjs';
import { commandBlocks } from './pages.mjs';
import { LINKS, packetsOf, simulatedBytes, start } from './simulated-link.mjs';

const TIMEOUT = { timeout: 120_000 };
const BOARD_TIME = '4s';
/** The board logs four times a second, but not at its start or its end. */
const LOGS = 15;

async function folderFor(context, text) {
  const cwd = await mkdtemp(join(tmpdir(), 'ctf-manual-'));
  context.after(() => rm(cwd, { recursive: true, maxRetries: 5 }));
  for (const name of ['firmware.elf', 'zephyr.elf']) copyFileSync(POINTERS_ELF, join(cwd, name));
  writeFileSync(join(cwd, 'board.toml'), /```toml\n(.*?)```/s.exec(text)?.[1] ?? '');
  writeFileSync(join(cwd, 'page.html'), '<title>Viewer</title>');
  return cwd;
}

function writeMetadata(cwd, names) {
  const own = readFileSync(join(cwd, 'board.tsdl'), 'utf8');
  const text = own.replace(/\w+/g, (word) => names?.[word] ?? word);
  mkdirSync(join(cwd, 'build'));
  for (const path of ['metadata', 'build/metadata']) writeFileSync(join(cwd, path), text);
}

async function succeeded(program) {
  assert.equal(await program.status, 0, `${program.line}\n${program.err}`);
  return program;
}

function reportIn(folder) {
  try {
    return JSON.parse(readFileSync(join(folder, '.hw-bridge/report.json'), 'utf8'));
  } catch {
    return undefined;
  }
}

function sortedHex(packets) {
  return packets.map((packet) => packet.toString('hex')).sort();
}

function storedPackets(folder) {
  const streams = readdirSync(folder).filter((name) => name.startsWith('stream_'));
  return streams.flatMap((name) => packetsOf(readFileSync(join(folder, name))));
}

/** Once the capture has ended, the server must give its page and the files that are on the disk. */
async function checkServer(capture, folder) {
  const url = await capture.until(() => /^(http:\/\/127\.0\.0\.1:.*)\n/.exec(capture.out)?.[1]);
  const get = (path) => fetch(new URL(path, url));
  const state = async () => (await (await get('state')).json())[1];
  await capture.until(async () => (await state()).ending);
  assert.match(await (await get('')).text(), /<meta name="live-capture"/);
  const [{ files }] = (await state()).runs;
  assert.equal(files.filter(({ name }) => name.startsWith('stream_')).length, 2);
  for (const { name } of files) {
    const served = Buffer.from(await (await get(`runs/0/${name}`)).arrayBuffer());
    assert.ok(served.equals(readFileSync(join(folder, name))), name);
  }
  const programs = (await (await get('programs')).json()).map(({ name }) => name);
  assert.deepEqual(programs, /--elf (\S+)/.exec(capture.line)?.slice(1) ?? []);
}

function checkResult(command, folder, packets) {
  const report = reportIn(folder);
  if (command.includes('--duration')) {
    assert.equal(report.ending, 'duration');
    assert.ok(report.events > 0 && report.unpaired === 0);
  } else {
    assert.equal(report.packets, packets.length);
  }
  if (command.includes('--trigger')) {
    const matches = command.includes('--fail-on-trigger') ? 0 : LOGS;
    const { trigger } = report;
    assert.deepEqual([trigger.matches, trigger.windows], [matches, Math.sign(matches)]);
    assert.ok(trigger.spans[0].count > 0 && trigger.spans[0].max_ns < 50_000);
    // The window is longer than the board's whole run.
    if (matches) assert.deepEqual(sortedHex(storedPackets(join(folder, 'window-0001'))), packets);
  } else if (!command.includes('--duration')) {
    assert.deepEqual(sortedHex(storedPackets(folder)), packets);
  }
}

const ANSWERS = { diagnose: /^No findings\./, why: /^sensor .*\nFor / };

/** `simulator` is the manual's own command for the board, if it has one. */
async function tryCapture(context, page, { simulator, command, readers }) {
  const cwd = await folderFor(context, page.text);
  const bytes = simulatedBytes(cwd, /--duration (\S+)/.exec(simulator)?.[1] ?? BOARD_TIME);
  const packets = sortedHex(packetsOf(bytes));
  if (!simulator) writeMetadata(cwd, page.names);
  // A job ends by its own `--duration`, which its board must outlast.
  const ending = command.includes('--duration') ? '' : `--duration ${BOARD_TIME}`;
  simulator ??= `hw-bridge simulate --metadata board.tsdl --fast ${ending}`;
  const [flag, kind] = /--(serial|file|tcp|listen|udp) \S+/.exec(command);
  const link = await LINKS[kind]({ context, cwd, bytes, simulator, command });
  const folder = join(cwd, / -o (\S+)/.exec(command)[1]);

  // The programs of the tests have no viewer built in.
  const line = command.replace('--serve', '--serve --viewer page.html');
  const capture = start(context, cwd, line.replace(flag, `--${kind} ${link.value}`));
  const followers = readers.filter((reader) => reader.includes('--follow'));
  const following = followers.map((reader) => start(context, cwd, reader));
  await link.send?.(capture);
  if (command.includes('--serve')) {
    await checkServer(capture, folder);
    capture.interrupt();
  } else if (link.staysOpen) {
    await capture.until(() => reportIn(folder)?.packets === packets.length);
    capture.interrupt();
  }
  await succeeded(capture);
  checkResult(command, folder, packets);
  if (link.heard) assert.equal(link.heard(), /--send-start '(.*)'/.exec(command)?.[1] ?? '');

  for (const follower of following) {
    assert.equal((await succeeded(follower)).out.trimEnd().split('\n').length, LOGS);
  }
  // A comparison needs an earlier run: tests/rigs/emulated has that.
  const isRun = (reader) => !followers.includes(reader) && !reader.startsWith('ctf diff ');
  for (const reader of readers.filter(isRun)) {
    const { out } = await succeeded(start(context, cwd, reader));
    const [, verb] = reader.split(' ');
    if (verb !== 'convert') assert.match(out, ANSWERS[verb] ?? /thread_switched_in/, reader);
  }
}

/** Each capture in a block, with the simulator before it and the commands that read it after it. */
function capturesOf(block) {
  const captures = block.flatMap((command, at) => {
    const next = block.findIndex((line, index) => index > at && line.startsWith('hw-bridge '));
    // What follows `--fail-on-trigger ||` runs only if the job fails.
    const after = command.includes('--fail-on-trigger') ? [] : block.slice(at + 1);
    const readers = next < 0 ? after : after.slice(0, next - at - 1);
    const simulator = block.slice(0, at).find((line) => line.startsWith('hw-bridge simulate '));
    return command.startsWith('hw-bridge capture ') ? [{ simulator, command, readers }] : [];
  });
  // The recorder's need firmware: tests/recorder/emulated runs them.
  const ofRecorder = (command) => command.includes('--elf') && !command.includes('--metadata');
  return captures.filter(({ command }) => !command.includes('--usb') && !ofRecorder(command));
}

/**
 * `pages` has the text of each page, and `renamed` what a page calls the board's events.
 * Gives the commands that get a test.
 */
export function testCaptures(pages, renamed) {
  const tried = [];
  for (const [page, text] of pages) {
    const blocks = commandBlocks(text);
    for (const capture of blocks.flatMap(capturesOf)) {
      const name = `${page}: ${capture.command.replace(/ +/g, ' ')}`;
      test(name, TIMEOUT, (context) =>
        tryCapture(context, { text, names: renamed[page] }, capture),
      );
      tried.push(capture.command);
    }
    for (const command of blocks.flat().filter((line) => line === 'hw-bridge list')) {
      test(`${page}: ${command}`, TIMEOUT, async (context) => {
        const { out } = await succeeded(start(context, tmpdir(), command));
        assert.match(out, /^USB devices\n( {2}.*\n)+Serial ports\n( {2}.*\n)+$/);
      });
    }
  }
  return tried;
}
