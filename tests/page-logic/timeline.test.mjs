import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importPage } from './modules.mjs';

const page = await importPage(
  'format',
  'state/view',
  'state/axis',
  'state/markers',
  'timeline/boxes',
  'timeline/ticks',
  'timeline/scale',
  'state/colours',
  'timeline/layout',
  'timeline/pixel-columns',
);

function axisOf(mode, firstNs = 5_000_000_000n) {
  const clock = { frequency: 48_000_000n, offsetNs: 0n };
  return new page.Axis({ head: [{ timeNs: firstNs }], clock }, undefined, mode);
}

test('each marker stays where its key has put it', () => {
  const after = (...presses) => {
    const put = (old, [key, time]) => page.withMarker(old, '[]'.indexOf(key), time);
    const { begin, end } = presses.reduce(put, undefined);
    return [begin, end];
  };
  assert.deepEqual(after(['[', 0], [']', 250], ['[', 500], [']', 750]), [500, 750]);
  assert.deepEqual(after(['[', 500], [']', 750], [']', 250], ['[', 100]), [100, 250]);
  assert.deepEqual(after(['[', 9], [']', 4]), [4, 9]);
  assert.deepEqual(after(['[', 1], ['[', 7]), [7, 7]);
});

test('a drag takes the nearer marker, if any is within reach', () => {
  const opposite = (time) => page.markerOpposite({ begin: 100, end: 104 }, time, 5);
  assert.deepEqual([94, 101, 103, 110].map(opposite), [undefined, 104, 100, undefined]);
});

test('a measure has every digit', () => {
  const lengths = [7, 1001, 250_000_003, 86_400_000_000_001];
  assert.deepEqual(
    lengths.map((length) => axisOf('relative').formatExactLength(length)),
    ['7 ns', '1.001 us', '250.000003 ms', '86400.000000001 s'],
  );
});

test('ticks are round in their own unit, and do not run into each other', () => {
  const ticksOf = (axis, begin, end) => page.ticksOf(axis, new page.Scale({ begin, end }, 600));
  const texts = (...given) => ticksOf(...given).map(({ text }) => text);
  assert.deepEqual(texts(axisOf('relative'), 0, 1e9), [
    '0.0 s',
    '0.2 s',
    '0.4 s',
    '0.6 s',
    '0.8 s',
    '1.0 s',
  ]);
  assert.deepEqual(texts(axisOf('cycles'), 0, 1e6).slice(0, 2), ['240000000', '240010000']);
  for (const mode of page.TIME_MODES) {
    for (let length = 100; length < 1e13; length *= 3) {
      const ticks = ticksOf(axisOf(mode, 1_700_000_000_123_456_789n), 1e9, 1e9 + length);
      assert.ok(ticks.length > 0 && new Set(ticks.map(({ text }) => text)).size === ticks.length);
      for (const [index, { time }] of ticks.slice(1).entries())
        assert.ok((600 * (time - ticks[index].time)) / length > 6 * ticks[index].text.length);
    }
  }
});

test('a box is shared out over its columns, and none of it is lost', () => {
  const ranges = [
    [5, 25],
    [30, 30],
    [35, 45],
  ];
  const boxes = new page.Boxes(Float64Array.from(ranges.flatMap((its) => [...its, 1, 0, 0, 0])), 0);
  const scale = new page.Scale({ begin: 0, end: 40 }, 4);
  assert.deepEqual([...page.perColumn([boxes], scale, () => 8)], [2, 4, 2, 12]);
});

test('addresses are in hexadecimal, and other numbers are not', () => {
  assert.equal(page.withHex('net (536872088)'), 'net (0x20000498)');
  for (const name of ['sshd (4194300)', 'at 7.536872088', 'crc 536872089', 'v536872088'])
    assert.equal(page.withHex(name), name);
});

test('the first ten labels differ in colour, and any two neighbours do', () => {
  const colours = new page.Colours();
  const all = Array.from({ length: 30 }, (_, label) => colours.of(String(label)));
  assert.equal(new Set(all.slice(0, 10)).size, 10);
  assert.equal(colours.of('3'), all[3]);
  assert.notEqual(colours.of('13', all[3]), all[3]);
});

test('nothing pushes the threads out of view, unless it is unfolded', () => {
  const group = (title, count, rows) => [
    title,
    Array.from({ length: count }, (_, subject) => ({
      key: `${title}/${subject}`,
      analysis: { serial: 1, isMain: true },
      lane: { group: title, title: String(subject), subject, kind: 'spans', role: 'other', rows },
    })),
  ];
  const groups = [group('CPUs', 64, 1), group('Spans', 9, 60), group('Threads', 5, 1)];
  const threadsAt = (view) =>
    page
      .layOut(groups, { ...page.FRESH_VIEW, ...view }, undefined, 320)
      .find(({ key }) => key === 'Threads').top;
  assert.ok(threadsAt({}) <= 200);
  assert.ok(threadsAt({ unfolded: ['CPUs'] }) > 64 * 18);
});
