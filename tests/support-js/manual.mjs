// The examples of docs/javascript.md, as one program that reads the trace `boot`.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, RTOS } from './traces.mjs';

const link = [...readFileSync(join(RTOS, 'stream_0_1'))];

export function programOf(page) {
  return `${[...page.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code).join('')}
await follow((async function* () { yield Uint8Array.from(${JSON.stringify(link)}); })());
`;
}

export const EXAMPLES = programOf(readFileSync(join(ROOT, 'docs/javascript.md'), 'utf8'));

export function assertExampleOutput(output) {
  const sections = [
    /^(\d+n adc_sample -?\d+\n)+/,
    /^\d+ \{"timeNs":"\d+",.*"name":"isr_enter",.*\}\n/,
    /^[1-9]\d* \w+ \w+\n/,
    /^adc_sample [1-9]\d* -?\d+\n/,
    /^(.+ \(0x[0-9a-f]+\) \d+%\n)+[1-9]\d* adc_sample\n/,
    /^failed max\(isr\) < 5us .*samples\npassed .*\n/,
    /^0 passed\n/,
    /^(not checked: [a-z,-]+ .+\n)+/,
    /^For all [\d.]+ us, isr adc ran\. Most went to isr adc\.\n/,
    /^workers\n/,
    /^\d+n 0\n/,
    /^(\w+ \d+n \d+n\n)+/,
    /^trace\.json [1-9]\d* 0\n/,
    /^(stream_0_1 \w+\n)+$/,
  ];
  sections.reduce((rest, section) => {
    assert.match(rest, section);
    return rest.replace(section, '');
  }, output);
}
