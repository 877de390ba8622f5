// Capturing from scripted boards, and keeping and saving the captures.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { simulated } from '../support-js/captures.mjs';
import { boardTest, play } from '../support-js/page/board-test.mjs';
import {
  ALL_FAULTS,
  bridged,
  connect,
  eventsOfLastRun,
  press,
  savedZip,
  undated,
  untilCapturing,
  untilCounted,
  untilEnded,
  unzipped,
} from '../support-js/page/connecting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { boardLog, tellBoard } from '../support-js/page/scripted-board.mjs';
import { VIEWER_URL } from '../support-js/page/viewer.mjs';
import { integer, ROOT, writeFolder } from '../support-js/traces.mjs';

const FT232HP = { vendorId: 0x0403, productId: 0x6045, version: 0x33, packetSize: 512 };
const PACKET_BYTES = 512;
const clean = simulated('1s');
const { metadata } = clean;

boardTest(
  'a bulk endpoint gives the files of hw-bridge, and saving them overwrites nothing',
  { isServed: true },
  async (viewer, page) => {
    const { bytes } = simulated('2s', '--send-metadata', ...ALL_FAULTS);
    const { files, report } = bridged(bytes);
    assert.ok(report.restarts > 0);
    await connect(viewer, { Zephyr: true });
    await play(page, { bytes });
    await page.getByText('<b>Probe</b>').waitFor();
    await page.getByText('the link closed').waitFor();
    await untilCounted(page, eventsOfLastRun(report));
    await answerPickers(page);
    for (const [button, name] of [
      ['Save folder…', 'capture-'],
      ['Save folder…', 'copy2-capture-'],
      ['Save zip…', 'picked.zip'],
    ]) {
      await press(page, button);
      await page.getByText(`Saved ${name}`).waitFor();
    }
    const { 'picked.zip': zip, ...folders } = await pickedFiles(page);
    const copies = Object.entries(files).map(([path, contents]) => [`copy2-${path}`, contents]);
    assert.deepEqual(folders, { ...files, ...Object.fromEntries(copies) });
    assert.deepEqual(unzipped(join(writeFolder({ zip }), 'zip')), files);
    const log = await boardLog(page);
    assert.deepEqual(log.slice(0, 4), [
      ['open'],
      ['selectConfiguration', 1],
      ['claimInterface', 0],
      ['write', 'enable', 1],
    ]);
  },
);

boardTest('an unplug at 44 kB/s loses no packet', {}, async (viewer, page) => {
  const bytes = clean.bytes.subarray(-41 * PACKET_BYTES);
  await connect(viewer, { metadata });
  await untilCapturing(page);
  for (let start = 0; start < bytes.length; start += PACKET_BYTES) {
    await tellBoard(page, { bytes: bytes.subarray(start, start + PACKET_BYTES) });
    await page.waitForTimeout(PACKET_BYTES / 44);
  }
  await play(page);
  assert.deepEqual(await savedZip(page), bridged(bytes, metadata).files);
});

boardTest('opening a file asks before it ends the capture', {}, async (viewer, page) => {
  await connect(viewer, { metadata });
  await untilCapturing(page);
  const dropAnd = async (answer) => {
    const [question] = await Promise.all([
      page.waitForEvent('dialog'),
      viewer.drop(import.meta.filename),
    ]);
    assert.match(question.message(), /ends the capture/);
    await question[answer]();
  };
  await dropAnd('dismiss');
  const bytes = clean.bytes.subarray(-4 * PACKET_BYTES);
  await tellBoard(page, { bytes });
  await untilCounted(page, bridged(bytes, metadata).report.events);
  await dropAnd('accept');
  await page.locator('.failure').waitFor();
  await boardLog(page);
});

boardTest(
  'a slow device that sends only full packets leaves none in a transfer, nor its last',
  { packetSize: 512, outputs: [2, 1] },
  async (viewer, page) => {
    const bytes = clean.bytes.subarray(-4 * PACKET_BYTES, -PACKET_BYTES);
    const { report } = bridged(bytes, metadata);
    const { files } = bridged(clean.bytes.subarray(-4 * PACKET_BYTES), metadata);
    await connect(viewer, { metadata, Zephyr: true });
    await untilCapturing(page);
    await tellBoard(page, { fault: 'stall' });
    await tellBoard(page, { bytes });
    await tellBoard(page, { bytes: clean.bytes.subarray(-PACKET_BYTES), isLast: true });
    await untilCounted(page, report.events);
    await press(page, 'Stop capture');
    await untilEnded(page);
    assert.deepEqual(await savedZip(page), files);
    const log = await boardLog(page);
    assert.deepEqual(
      log.find(([name]) => name === 'clearHalt'),
      ['clearHalt', 'in', 1],
    );
    assert.deepEqual(log.slice(-2), [['write', 'disable', 1], ['close']]);
  },
);

boardTest(
  'an FTDI FIFO starts once transfers are queued, and loses its status bytes',
  FT232HP,
  async (viewer, page) => {
    await connect(viewer, { metadata, 'Bridge chip': { label: 'FTDI, as a synchronous FIFO' } });
    await play(
      page,
      { bytes: clean.bytes.subarray(0, 100), lineStatus: 0x62 },
      { bytes: clean.bytes.subarray(100) },
    );
    await page.getByText('1 link error').waitFor();
    assert.deepEqual(await savedZip(page), bridged(clean.bytes, metadata).files);
    const modes = (await boardLog(page)).filter(
      ([name, code]) => name === 'request' && code === 0x0b,
    );
    assert.deepEqual(
      modes.map(([, , mode, , queued]) => [mode, queued]),
      [
        [0x00ff, 0],
        [0x40ff, 32],
        [0x00ff, 0],
      ],
    );
  },
);

boardTest(
  'an FTDI UART with other ids gets its speed, and each run without packets its head',
  { vendorId: 0x15ba, isFtdi: true, version: 6 },
  async (viewer, page) => {
    const text = `/* CTF 1.8 */
typealias integer { size = 32; } := u32;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
clock { name = main; freq = 1000000; };
stream { event.header := struct { u32 id; integer { size = 64; map = clock.main.value; } timestamp; }; };
event { id = 7; name = tick; fields := struct { u32 count; }; };`;
    const run = Array.from({ length: 100 }, (_, count) => [
      integer(7, 4),
      integer(1000 + 10 * count, 8),
      integer(count, 4),
    ]).flat();
    const bytes = Buffer.concat([
      integer(0xc1fc1fc1, 4),
      ...run,
      Buffer.from('Booting\r\n'),
      ...run,
    ]);
    const metadata = join(writeFolder({ metadata: text }), 'metadata');
    const { files, report } = bridged(bytes, metadata);
    assert.equal(report.restarts, 1);
    await connect(viewer, { metadata, 'Baud rate': '2400000' });
    await page.getByText('the nearest speed that it has is 2000000').waitFor();
    await connect(viewer, { 'Baud rate': '9600', 'Flow control': { label: 'RTS/CTS' } });
    await play(page, { bytes });
    assert.deepEqual(await savedZip(page), files);
    const speedAndFlow = (await boardLog(page)).filter(
      ([name, code]) => name === 'request' && [2, 3].includes(code),
    );
    assert.deepEqual(speedAndFlow, [
      ['request', 3, 0x4138, 0, 0],
      ['request', 2, 0, 0x0101, 0],
    ]);
  },
);

boardTest(
  'an overrun of a serial port costs the packet that it is in, and no more',
  { kind: 'serial' },
  async (viewer, page) => {
    const slip = (bytes) =>
      Buffer.from(
        [...bytes].flatMap((byte) => ({ 192: [0xdb, 0xdc], 219: [0xdb, 0xdd] })[byte] ?? [byte]),
      );
    // No byte is missing, so only the port's word can get this packet dropped.
    const start = clean.bytes.length - 10 * PACKET_BYTES;
    const intact = Buffer.concat([
      clean.bytes.subarray(0, start),
      clean.bytes.subarray(start + PACKET_BYTES),
    ]);
    const { files, report } = bridged(intact, metadata);
    await connect(viewer, { metadata, Framing: 'slip', Zephyr: true });
    await untilCapturing(page);
    await tellBoard(page, { bytes: slip(clean.bytes.subarray(0, start + 200)) });
    await tellBoard(page, { fault: 'BufferOverrunError' });
    await page.getByText('1 link error').waitFor();
    await tellBoard(page, { bytes: slip(clean.bytes.subarray(start + 200)) });
    await untilCounted(page, report.events);
    const [saved, seams] = [await savedZip(page), 'capture/.hw-bridge/seams.tsv'];
    assert.match(String(saved[seams]), /\tgap\t/);
    assert.deepEqual(saved, { ...files, [seams]: saved[seams] });
    assert.deepEqual((await boardLog(page, 'write'))[2], ['write', 'enable\r']);
    await tellBoard(page, { fault: 'UnknownError' });
    await tellBoard(page, { bytes: Buffer.of(0xc0) });
    await page.getByText('2 link errors').waitFor();
  },
);

boardTest(
  'the dialog says what keeps a capture from starting',
  { ...FT232HP, fails: { step: 'claimInterface', name: 'NetworkError' } },
  async (viewer, page) => {
    const refusal = (hasText) =>
      page.getByRole('dialog').getByRole('alert').filter({ hasText }).waitFor();
    const broken = writeFolder({ 'board.tsdl': '/* CTF 1.8 */\ntrace { major = ; };' });
    await connect(viewer, { metadata: join(broken, 'board.tsdl') });
    await refusal('board.tsdl:2:17');
    await connect(viewer, { metadata, Framing: 'hdlc' });
    await refusal('the framings are raw, cobs');
    await connect(viewer, { Framing: '' });
    await refusal(/A kernel driver.* holds interface 0.*ftdi_sio/);
  },
);

boardTest(
  'a device that may not be opened leads to the udev rules',
  { fails: { step: 'open', name: 'NetworkError' } },
  async (viewer, page) => {
    await connect(viewer, {});
    await page.getByRole('alert').getByText('hw-bridge/60-hw-bridge.rules').waitFor();
  },
);

boardTest('bytes with nothing valid get advice, and are not kept', {}, async (viewer, page) => {
  await connect(viewer, {});
  await untilCapturing(page);
  await tellBoard(page, { bytes: clean.bytes });
  await page.getByText('connect again, and choose its metadata file').waitFor();
  await play(page);
  assert.ok(await page.getByRole('button', { name: 'Save zip…' }).isDisabled());
  assert.deepEqual(await storedCounts(page), [0, 0]);
});

/** The numbers of captures and of chunks. */
function storedCounts(page) {
  return page.evaluate(async () => {
    const resultOf = (request) =>
      new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
    const database = await resultOf(indexedDB.open('ctf-viewer'));
    return Promise.all(
      ['captures', 'chunks'].map((name) =>
        resultOf(database.transaction(name).objectStore(name).count()),
      ),
    );
  });
}

boardTest(
  'a capture outlasts a reload, and no other tab deletes it while it is in use',
  {},
  async (viewer, page, openTab) => {
    const { files, report } = bridged(clean.bytes, metadata);
    const questions = [];
    page.on('dialog', (dialog) => dialog.accept(void questions.push(dialog.type())));
    const rules = join(ROOT, 'fixtures/sample.toml');
    await connect(viewer, { metadata, rules });
    await untilCapturing(page);
    await tellBoard(page, { bytes: clean.bytes });
    await untilCounted(page, report.events);
    const { page: other } = await openTab();
    await other.getByText('Under way in another tab').waitFor();

    await page.reload();
    assert.deepEqual(questions, ['beforeunload']);
    await press(page, 'Open');
    await untilCounted(page, report.events);
    await viewer.tab('Rules');
    assert.equal(await page.locator('.editor textarea').inputValue(), readFileSync(rules, 'utf8'));
    await press(other, 'Delete…');
    await press(other, 'Delete for good');
    await other.getByText('Not deleted. It is in use').waitFor();
    assert.deepEqual(await savedZip(other), files);

    await viewer.drop(writeFolder(files));
    await page.locator('.capture-tools').waitFor({ state: 'detached' });
    await press(other, 'Delete…');
    await press(other, 'Delete for good');
    await other.getByRole('region', { name: 'Earlier captures' }).waitFor({ state: 'detached' });
    assert.deepEqual(await storedCounts(other), [0, 0]);
  },
);

/** The pickers then give the origin's own file system. */
function answerPickers(page) {
  return page.evaluate(async () => {
    const root = await navigator.storage.getDirectory();
    window.showDirectoryPicker = async () => root;
    window.showSaveFilePicker = () => root.getFileHandle('picked.zip', { create: true });
  });
}

async function pickedFiles(page) {
  const entries = await page.evaluate(async () => {
    const list = async (handle, path) =>
      handle.kind === 'file'
        ? [[path.slice(1), new Uint8Array(await (await handle.getFile()).arrayBuffer()).toBase64()]]
        : (
            await Array.fromAsync(handle.values(), (its) => list(its, `${path}/${its.name}`))
          ).flat();
    return list(await navigator.storage.getDirectory(), '');
  });
  return undated(
    Object.fromEntries(entries.map(([path, text]) => [path, Buffer.from(text, 'base64')])),
  );
}

boardTest(
  'full storage ends a capture, and what is whole stays',
  { isServed: true, packetSize: 512 },
  async (viewer, page) => {
    const { bytes } = simulated('60s');
    const first = bytes.subarray(0, clean.bytes.length);
    const session = await page.context().newCDPSession(page);
    await session.send('Storage.overrideQuotaForOrigin', {
      origin: new URL(page.url()).origin,
      quotaSize: 500_000,
    });
    await connect(viewer, { metadata });
    await untilCapturing(page);
    await tellBoard(page, { bytes: first });
    await page.locator('button:enabled', { hasText: 'Save zip…' }).waitFor();
    await tellBoard(page, { bytes: bytes.subarray(first.length) });
    await page.getByText('The browser’s storage is full').waitFor();
    await untilEnded(page);
    await boardLog(page, 'close');
    await page.reload();
    const [saved, { files }] = [await savedZip(page), bridged(bytes, metadata)];
    assert.deepEqual(Object.keys(saved), Object.keys(files));
    for (const [path, kept] of Object.entries(saved)) {
      assert.deepEqual(kept, files[path].subarray(0, kept.length));
      assert.ok(
        !path.includes('/stream') ||
          (kept.length % PACKET_BYTES === 0 && kept.length < files[path].length),
      );
    }
  },
);

pageTest(
  'a browser without the APIs is told so, and so is a page that is not secure',
  async (_, page) => {
    await page.evaluate(() => {
      delete Navigator.prototype.serial;
      delete Navigator.prototype.usb;
    });
    await press(page, 'Connect a board…');
    assert.match(
      await page.getByRole('alert').innerText(),
      /neither Web Serial nor WebUSB.*hw-bridge capture .*--serve/s,
    );

    await page.goto('about:blank');
    await page.setContent(readFileSync(new URL(VIEWER_URL), 'utf8'));
    await press(page, 'Connect a board…');
    assert.match(await page.getByRole('alert').innerText(), /only to a secure page/);
  },
);
