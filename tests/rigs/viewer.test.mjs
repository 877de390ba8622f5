// Real traces of the public corpus in the viewer, against plain computations from their events.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pageTest } from '../support-js/page/page-test.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const CASES = {
  zephyr: 'zephyr-captures/trace_sample1-trimmed',
  kernel: 'tracecompass/many-threads',
  perf: 'tracecompass/perf-taskset2',
  functions: 'tracecompass/cyg-profile-glxgears-cyg-profile',
  ros: 'tracecompass/ros2',
  lost: 'tracecompass/hello-lost',
};
const home = writeFolder({});
const members = Object.values(CASES).map((name) => `corpus/${name}`);
execFileSync('tar', [
  '-xf',
  join(process.env.SHARED, 'corpus/corpus.tar.xz'),
  '-C',
  home,
  ...members,
]);

const ctf = (...args) =>
  execFileSync(join(process.env.BIN, 'ctf'), args, {
    encoding: 'utf8',
    maxBuffer: 1 << 30,
    stdio: 'pipe',
  });
const hex = (address) => `0x${address.toString(16)}`;
const counted = (count) => count.toLocaleString('en-US');
const short = (nanoseconds) => {
  const rounded = Number(nanoseconds.toPrecision(4));
  const step = Math.min(3, Math.floor(Math.log10(rounded) / 3));
  return `${step === 0 ? Math.round(rounded) : (nanoseconds / 1000 ** step).toPrecision(4)} ${['ns', 'us', 'ms', 's'][step]}`;
};

/** Runs with the trace open. Each event has all its fields, and its `time` from the first. */
function corpusTest(kind, title, check) {
  pageTest(`${CASES[kind]}: ${title}`, async (viewer, page) => {
    const path = join(home, 'corpus', CASES[kind]);
    const lines = ctf('print', '--format', 'jsonl', path).trimEnd().split('\n');
    const timeOf = (line) => BigInt(/"time_ns":(\d+)/.exec(line)[1]);
    const events = lines.map((line) => {
      const { name, stream, packet_context, stream_context, payload } = JSON.parse(line);
      return {
        ...packet_context,
        ...stream_context,
        ...payload,
        event: name,
        stream,
        time: Number(timeOf(line) - timeOf(lines[0])),
      };
    });
    await viewer.drop(path);
    assert.equal(await viewer.eventCount(), events.length);
    await check(events, viewer, page, path);
  });
}

/** Each event that `begins`, with the length up to the next with the same key that `ends`. */
function pairs(events, begins, ends, keyOf) {
  const [open, spans] = [new Map(), []];
  for (const event of events) {
    const stack = open.get(keyOf(event)) ?? [];
    const begin = ends.test(event.event) && stack.pop();
    if (begin) spans.push({ ...begin, length: event.time - begin.time, depth: stack.length });
    if (begins.test(event.event)) open.set(keyOf(event), [...stack, event]);
  }
  return spans.sort((a, b) => a.time - b.time);
}

const longest = (spans) => spans.reduce((a, b) => (b.length > a.length ? b : a));
const total = (spans) => spans.reduce((sum, span) => sum + span.length, 0);

/** Zooms to a span, and holds the lane's tooltip to it. */
async function assertDrawn({ timeline, page }, lane, label, { time, length }, row = 0) {
  await timeline.show(time / 1e9, (time + length) / 1e9);
  await page.getByLabel('Find lanes').fill(lane.replace(/^\w+: |, spans$/g, ''));
  const tip = await timeline.tip(lane, (time + length / 2) / 1e9, 9 + 18 * row);
  assert.deepEqual(tip, [label, short(length), `at ${(time / 1e9).toFixed(9)} s`]);
}

async function assertFigures(viewer, name, spans) {
  await viewer.tab('Statistics');
  const [, count, sum, min, , , , max] = (await viewer.figures('Spans')).find(
    ([its]) => its === name,
  );
  const lengths = spans.map((span) => span.length);
  const expected = [total(spans), Math.min(...lengths), Math.max(...lengths)].map((its) =>
    short(its),
  );
  assert.deepEqual([count, sum, min, max], [counted(spans.length), ...expected]);
}

async function groupSize(page, name) {
  await page.getByLabel('Find lanes').fill(name);
  return page.locator('.group', { hasText: name }).locator('> button span').textContent();
}

corpusTest('zephyr', 'threads, why they wait, and their calls', async (events, viewer) => {
  const turns = pairs(events, /switched_in/, /switched_out/, () => 0);
  const threads = events
    .filter(({ event }) => /switched/.test(event))
    .map((its) => `Threads: ${its.name} (${hex(its.thread_id)})`);
  const titles = await viewer.timeline.titles();
  assert.deepEqual(
    new Set(titles.filter((title) => /^Threads.*\)$/.test(title))),
    new Set(threads),
  );
  for (const turn of [turns[0], turns[4], turns.at(-1)]) {
    const thread = `${turn.name} (${hex(turn.thread_id)})`;
    await assertDrawn(viewer, 'CPUs: CPU', thread, turn);
    await assertDrawn(viewer, `Threads: ${thread}`, 'running', turn);
  }
  const takes = pairs(events, /take_enter/, /take_exit/, ({ id }) => id);
  const taker = turns.findLast(({ time }) => time < takes[1].time);
  const lane = `Threads: ${taker.name} (${hex(taker.thread_id)})`;
  await assertDrawn(viewer, `${lane}, spans`, 'semaphore_take', takes[1]);
  assert.equal(
    (await viewer.timeline.tip(lane, (takes[1].time + takes[1].length / 2) / 1e9))[0],
    'blocked in semaphore_take',
  );
  await assertFigures(viewer, 'semaphore_take', takes);
});

corpusTest(
  'kernel',
  'thousands of threads, interrupts and system calls',
  async (events, viewer, page) => {
    const switches = events.filter(({ event }) => event === 'sched_switch');
    const names = new Map(
      switches.flatMap((its) => [
        [its.prev_tid, its.prev_comm],
        [its.next_tid, its.next_comm],
      ]),
    );
    const cpus = new Set(switches.map((its) => its.cpu_id)).size;
    const woken = events.filter(({ event }) => /^sched_wak/.test(event)).map(({ tid }) => tid);
    await viewer.timeline.settle();
    assert.equal(await groupSize(page, 'CPUs'), String(cpus));
    assert.equal(
      await groupSize(page, 'Threads'),
      counted(new Set([...names.keys(), ...woken]).size - 1 + cpus),
    );

    const turns = pairs(switches, /./, /./, (its) => its.cpu_id).filter(
      (turn) => turn.next_tid > 0,
    );
    for (const turn of [longest(turns), turns[9000]]) {
      const thread = `${names.get(turn.next_tid)} (${turn.next_tid})`;
      await assertDrawn(viewer, `CPUs: CPU ${turn.cpu_id}`, thread, turn);
      await assertDrawn(viewer, `Threads: ${thread}`, 'running', turn);
    }
    const irqs = pairs(events, /irq_handler_entry/, /irq_handler_exit/, (its) => its.cpu_id);
    await assertDrawn(
      viewer,
      `Interrupts: CPU ${irqs[0].cpu_id}`,
      `${irqs[0].name} (${irqs[0].irq})`,
      irqs[0],
    );
    const running = new Map();
    for (const event of events) {
      event.thread = running.get(event.cpu_id);
      if (event.event === 'sched_switch') running.set(event.cpu_id, event.next_tid);
    }
    const open = longest(
      pairs(events, /syscall_entry_open$/, /syscall_exit_open$/, (its) => its.thread),
    );
    await assertDrawn(
      viewer,
      `Threads: ${names.get(open.thread)} (${open.thread}), spans`,
      'open',
      open,
    );
    await assertFigures(viewer, 'irq', irqs);
    await assertFigures(
      viewer,
      'softirq',
      pairs(events, /softirq_entry/, /softirq_exit/, (its) => its.cpu_id),
    );
  },
);

corpusTest(
  'perf',
  'a CPU for each `perf_cpu`, and the share of each thread',
  async (events, viewer) => {
    const switches = events.filter(({ event }) => event === 'sched:sched_switch');
    const cpus = [...new Set(switches.map((its) => `CPUs: CPU ${its.perf_cpu}`))].sort();
    await viewer.page.getByLabel('Find lanes').fill('CPU ');
    assert.deepEqual(
      (await viewer.timeline.titles()).filter((title) => /^CPUs: CPU/.test(title)),
      cpus,
    );
    const turns = pairs(switches, /./, /./, (its) => its.perf_cpu).filter(
      (turn) => turn.next_comm === 'sshd',
    );
    const thread = `sshd (${turns[0].next_pid})`;
    await assertDrawn(viewer, `CPUs: CPU ${longest(turns).perf_cpu}`, thread, longest(turns));
    const { time, length } = longest(turns);
    await viewer.timeline.show(time / 1e9, (time + length) / 1e9);
    await viewer.page.getByLabel('Find lanes').fill('load');
    const load = await viewer.timeline.tip('CPUs: load', (time + length / 2) / 1e9);
    assert.ok(load.includes(`${thread} ${(100 / cpus.length).toFixed(1)}%`), `${load}`);
    await viewer.tab('Statistics');
    const share = `${((100 * total(turns)) / events.at(-1).time).toFixed(1)}%`;
    assert.deepEqual(
      (await viewer.figures('Threads')).find(([name]) => name === thread),
      [thread, share, short(total(turns)), String(turns.length), short(longest(turns).length)],
    );
  },
);

corpusTest(
  'functions',
  'a call stack that follows its thread between CPUs',
  async (events, viewer) => {
    const calls = pairs(events, /func_entry/, /func_exit/, ({ vtid }) => vtid);
    const lane = `Threads: glxgears (${events[0].vtid})`;
    assert.deepEqual(
      (await viewer.timeline.titles()).filter((title) => /^Threads/.test(title)),
      [lane],
    );
    assert.equal((await viewer.timeline.tip(lane, 5))[1], 'open: its end is missing');
    for (const depth of new Set(calls.map((call) => call.depth))) {
      const call = longest(calls.filter((its) => its.depth === depth));
      await assertDrawn(viewer, lane, `0x${call.addr.toString(16)}`, call, depth);
    }
    await assertFigures(viewer, 'function', calls);

    // The outermost calls never end, so all of the next level lie in the same ones.
    const depth = Math.min(...calls.map((call) => call.depth));
    const outer = longest(calls.filter((call) => call.depth === depth));
    const same = calls.filter((call) => call.depth === depth && call.addr === outer.addr);
    await viewer.tab('Flames');
    const name = `${hex(outer.addr)}: ${short(total(same))} in ${counted(same.length)} span`;
    await viewer.page.getByRole('button', { name }).waitFor();
  },
);

corpusTest(
  'ros',
  'callbacks in their threads, named after their topics',
  async (events, viewer) => {
    const callbacks = pairs(events, /callback_start/, /callback_end/, ({ vtid }) => vtid);
    const laneOf = ({ procname, vtid }) => `Threads: ${procname} (${vtid})`;
    const titles = (await viewer.timeline.titles()).filter((title) => /^Threads/.test(title));
    assert.deepEqual(new Set(titles), new Set(callbacks.map(laneOf)));
    const call = longest(callbacks.filter(({ procname }) => procname === 'sink'));
    const link = (name, key, value) =>
      events.find(
        (its) => its.event === `ros2:${name}` && its.vpid === call.vpid && its[key] === value,
      );
    const { subscription } = link('rclcpp_subscription_callback_added', 'callback', call.callback);
    const { subscription_handle } = link('rclcpp_subscription_init', 'subscription', subscription);
    const { topic_name } = link(
      'rcl_subscription_init',
      'subscription_handle',
      subscription_handle,
    );
    await assertDrawn(viewer, laneOf(call), `${topic_name} in sink`, call);
    await assertFigures(viewer, 'callback', callbacks);
  },
);

corpusTest(
  'lost',
  'the total of the losses, and the place of one',
  async (events, viewer, page, path) => {
    const { losses } = JSON.parse(ctf('info', '--json', path));
    assert.match(
      await page.locator('.loss-bar').textContent(),
      RegExp(`${counted(losses.lost_events)} events discarded`),
    );
    // The program counts its events, so the first jump shows what was lost and where.
    const after = events.findIndex((event, index) => event.intfield !== index);
    const [begin, end] = [after - 1, after].map((index) => events[index].time / 1e9);
    await viewer.timeline.show(0, 2 * end);
    const lane = `Streams: ${events[0].stream}`;
    const tip = await viewer.timeline.tip(lane, (begin + end) / 2);
    assert.ok(
      tip.includes(`${counted(events[after].intfield - after)} events discarded by the tracer`),
      `${tip}`,
    );
    assert.ok(!(await viewer.timeline.tip(lane, 0)).some((line) => /discarded/.test(line)));
  },
);
