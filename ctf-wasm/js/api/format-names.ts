import type { Format } from './convert.js';

const ENDINGS: Readonly<Record<Format, string>> = {
  ctf1: '',
  ctf2: '',
  json: '.json',
  html: '.html',
  perfetto: '.pftrace',
  vcd: '.vcd',
};

/** `stem`, with the usual ending of the format. */
export function nameFor(stem: string, format: Format): string {
  return stem + (ENDINGS[format] ?? '');
}
