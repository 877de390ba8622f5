// The released rules and JSON CTF, and the commands that need more than the sample trace.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { commandBlocks } from '../manual/pages.mjs';
import { contentsOf } from '../support-js/captures.mjs';
import { silentCapture } from '../support-js/radios.mjs';
import { POINTERS, POINTERS_ELF, RTOS, ticks, writeFolder } from '../support-js/traces.mjs';
import { blocksOf, PAGES } from './examples.mjs';
import { run, traceOf } from './inputs.mjs';

function under(folder, files) {
  return Object.fromEntries(Object.entries(files).map(([path, its]) => [`${folder}/${path}`, its]));
}

async function statistics(context, rules, trace) {
  const cwd = writeFolder({ 'rules.toml': rules, 'trace.json': trace });
  const { out, err } = await run(context, cwd, 'ctf stats trace.json --rules rules.toml --json');
  assert.equal(err, '');
  return JSON.parse(out);
}

test('rules.md: the spans are measured', async (context) => {
  const classes = {
    isr_enter: 'enum : u32 { adc } irq;',
    thread_switched_in: 'u32 thread_id; string name;',
    named_event: 'string name; u32 arg0; u32 arg1;',
    adc_sample: 'u32 channel; u32 millivolts;',
  };
  const job = (time, name, arg0) => [time, 'named_event', { name, arg0, arg1: 0 }];
  const trace = traceOf(classes, [
    [0, 'isr_enter', { irq: 'adc' }],
    [7, 'thread_switched_in', { thread_id: 1, name: 'sensor' }],
    job(10, 'job_begin', 1),
    job(20, 'job_begin', 2),
    job(25, 'job_end', 2),
    job(50, 'job_end', 1),
    [60, 'adc_sample', { channel: 0, millivolts: 900 }],
  ]);
  const { spans } = await statistics(context, blocksOf('rules.md', 'toml')[0], trace);
  const extremes = Object.fromEntries(spans.map((span) => [span.name, [span.min_ns, span.max_ns]]));
  assert.deepEqual(
    [extremes['wake latency'], extremes.job],
    [
      [7000, 7000],
      [5000, 40_000],
    ],
  );
});

test('rules.md: the scheduler has its threads', async (context) => {
  const classes = {
    task_switch: 'u32 core; u32 task; string task_name;',
    queue_wait: 'u32 core; u32 queue;',
  };
  const switchTo = (time, task, name) => [time, 'task_switch', { core: 0, task, task_name: name }];
  const trace = traceOf(classes, [
    switchTo(0, 1, 'reader'),
    [25, 'queue_wait', { core: 0, queue: 9 }],
    switchTo(30, 2, 'writer'),
    switchTo(100, 1, 'reader'),
  ]);
  const { threads } = await statistics(context, blocksOf('rules.md', 'toml')[1], trace);
  assert.deepEqual(
    threads.map((thread) => [thread.name, thread.running_ns]),
    [
      ['writer (2)', 70_000],
      ['reader (1)', 30_000],
    ],
  );
});

/** The command of a block that shows a session at a terminal. */
const typedIn = (block) => /^\$ (.*)/.exec(block)[1];

test('clocks.md: a capture is anchored', async (context) => {
  const cwd = writeFolder({
    ...under('capture', silentCapture()),
    ...under('lttng-trace', ticks(1)),
  });
  const { err } = await run(context, cwd, typedIn(blocksOf('clocks.md', 'text')[0]));
  assert.match(err, /^note: capture: offset \+1790000000\.000\d+s, no drift to be seen/m);
});

test('clocks.md: two boards are aligned by their frames', async (context) => {
  const fields = 'u32 can_id; u32 counter;';
  const [starts, boards] = [
    [0, 31e6],
    [[], []],
  ];
  for (let counter = 0; counter < 20; counter++) {
    const [from, to, frame] = [counter % 2, 1 - (counter % 2), { can_id: 7, counter }];
    boards[from].push([starts[from] + counter * 10_000, 'can_tx', frame]);
    boards[to].push([starts[to] + counter * 10_000 + 130, 'can_rx', frame]);
  }
  const [motor, radio] = boards.map((events) =>
    traceOf({ can_tx: fields, can_rx: fields }, events),
  );
  const cwd = writeFolder({ motor, radio, 'bus.toml': blocksOf('clocks.md', 'toml')[0] });
  const { out, err } = await run(context, cwd, typedIn(blocksOf('clocks.md', 'text')[1]));
  assert.match(err, /^note: radio: offset -31\.0+s, .*from 20 messages both ways/m);
  assert.match(out, /^passed +max\(frame\) < 5ms: 130\.0 us in 20 samples/m);
});

test('names.md: addresses get their names', async (context) => {
  const [trace, elf] = [contentsOf(POINTERS), readFileSync(POINTERS_ELF)];
  const cwd = writeFolder({
    ...under('trace', trace),
    ...under('boards/radio', trace),
    ...under('boards/motor', trace),
    ...{ 'zephyr.elf': elf, 'radio.elf': elf, 'motor.elf': elf, 'loader.elf': elf },
  });
  const [[print, stats, boards]] = commandBlocks(PAGES.get('names.md'));
  for (const [command, copies] of [
    [print, 1],
    [boards, 2],
  ]) {
    const lines = (await run(context, cwd, command)).out.split('\n');
    for (const shown of blocksOf('names.md', 'text')[0].trimEnd().split('\n'))
      assert.equal(lines.filter((line) => line.endsWith(shown)).length, copies, shown);
  }
  assert.match(
    (await run(context, cwd, stats)).out,
    /^passed +max\(semaphore_take\[data_ready\]\)/m,
  );
});

test('cli.md: a layout is shown as it was', async (context) => {
  const { out } = await run(context, RTOS, 'ctf metadata . --layout');
  assert.ok(out.includes(blocksOf('cli.md', 'text')[0]), out);
});

test('json-ctf.md: the file is read, with its external metadata', async (context) => {
  const metadata = `/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 32; } := u32;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; u8 stream_id; }; };
stream {
  packet.context := struct { u32 packet_size; u32 content_size; u32 timestamp_begin; u32 timestamp_end; };
  event.header := struct { u8 id; u32 timestamp; };
};
event { id = 3; name = tx; fields := struct { u8 _len; u8 data[_len]; }; };`;
  const cwd = writeFolder({
    'trace.metadata': metadata,
    'trace.json': blocksOf('json-ctf.md', 'json')[0],
  });
  const { out } = await run(context, cwd, 'ctf print trace.json --format jsonl');
  const { time_ns, stream, name, payload } = JSON.parse(out);
  assert.deepEqual(
    [time_ns, stream, name, payload],
    [1100, 'stream_0', 'tx', { len: 2, data: [7, 9] }],
  );
});
