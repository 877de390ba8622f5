// The released description of probes, and the Verilog that uses what is generated from it.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, writeFolder } from '../support-js/traces.mjs';
import { blocksOf } from './examples.mjs';
import { run } from './inputs.mjs';

function skipWithout(tool, isThere) {
  return !isThere && process.env.CI !== 'true' && `*** SKIPPED: it needs ${tool} ***`;
}

const succeeds = (program, ...words) => spawnSync(program, words).status === 0;
const noPython = skipWithout('Python 3.11 or later', succeeds('python3', '-c', 'import tomllib'));
const noIcarus = skipWithout(
  'Icarus Verilog (Debian: apt-get install iverilog)',
  succeeds('iverilog', '-V'),
);

const DESIGN = `\`default_nettype none
module top(input wire clk, rst, stb, under_way, we, ack, err, timer_expired,
           input wire [11:0] adr, input wire [15:0] dat_w, dat_r, output wire uart_tx);
wire valid, ready;
wire [7:0] data;
${blocksOf('fpga.md', 'verilog')[0]}
endmodule`;

async function generated(context) {
  const cwd = writeFolder({
    'hw-bridge/rtl/example/bus.toml': blocksOf('fpga.md', 'toml')[0],
    'top.v': DESIGN,
  });
  cpSync(join(ROOT, 'hw-bridge/rtl'), join(cwd, 'hw-bridge/rtl'), {
    recursive: true,
    force: false,
  });
  await run(context, cwd, blocksOf('fpga.md', 'sh')[0]);
  return cwd;
}

test('fpga.md: the description gives its metadata', { skip: noPython }, async (context) => {
  const { out } = await run(
    context,
    await generated(context),
    'ctf metadata build --layout --json',
  );
  const events = JSON.parse(out).filter(({ name }) => name);
  assert.deepEqual(
    events.map(({ name }) => name),
    ['transfer_begin', 'transfer_end', 'timer_expired'],
  );
});

test('fpga.md: the instances fit the modules', { skip: noPython || noIcarus }, async (context) => {
  const line = 'iverilog -g2005 -Wportbind -y hw-bridge/rtl -y build -o top.vvp top.v';
  assert.equal((await run(context, await generated(context), line)).err, '');
});
