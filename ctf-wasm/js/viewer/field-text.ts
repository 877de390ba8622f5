// Fields as short text for people, with integers in their declared bases.

import { hexByte } from '../api/json.js';
import { READ_INTEGER, type Read, readChoice } from '../events/flat-events.js';
import type { IntegerShape, LabelSets, Namer, Shape } from '../events/shape.js';
import type { FieldText } from './queries.js';

/** The characters kept of one scope, so that a row is small whatever its event holds. */
const SCOPE_CHARACTERS = 2000;
const BASE_PREFIXES: Record<number, string> = { 2: '0b', 8: '0o', 16: '0x' };
/** Controls that JSON leaves alone, and marks that would reorder the text around them. */
const INVISIBLE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export function readFieldTexts(
  shape: Shape,
  labelSets: LabelSets,
  namer?: Namer,
): Read<FieldText[]> {
  const members = shape.kind === 'structure' ? shape.members : [['value', shape] as const];
  const reads = members.map(([name, part]) => ({ name, read: readText(part, labelSets, namer) }));
  return (flat) => {
    const fields: FieldText[] = [];
    let room = SCOPE_CHARACTERS;
    for (const { name, read } of reads) {
      const text = read(flat);
      if (room > 0) fields.push([name, shorten(text, room)]);
      else if (fields.at(-1)?.[0] !== '…') fields.push(['…', '…']);
      room -= name.length + text.length;
    }
    return fields;
  };
}

function readText(shape: Shape, labelSets: LabelSets, namer: Namer | undefined): Read<string> {
  const inner = (part: Shape) => readText(part, labelSets, namer);
  switch (shape.kind) {
    case 'null':
      return () => 'null';
    case 'boolean':
      return (flat) => String(flat.number() !== 0);
    case 'float':
      return (flat) => floatText(flat.number());
    case 'text':
      return (flat) => quote(shorten(flat.text(), SCOPE_CHARACTERS));
    case 'blob':
      return (flat) =>
        `<${Array.from(flat.blob().subarray(0, SCOPE_CHARACTERS), hexByte).join(' ')}>`;
    case 'integer':
      return readIntegerText(shape, labelSets, namer);
    case 'structure': {
      const members = shape.members.map(([name, part]) => ({ name, read: inner(part) }));
      return (flat) => `{${members.map(({ name, read }) => `${name}=${read(flat)}`).join(', ')}}`;
    }
    case 'array':
      return readArrayText(inner(shape.element));
    case 'choice':
      return readChoice(shape.options.map(inner), 'null');
  }
}

function readIntegerText(
  shape: IntegerShape,
  labelSets: LabelSets,
  namer: Namer | undefined,
): Read<string> {
  const read = READ_INTEGER[shape.form];
  const labels = shape.labelSet === undefined ? undefined : labelSets[shape.labelSet];
  return (flat) => {
    const value = read(flat);
    const [digits, found] = [integerText(value, shape), labels ? flat.labels(labels) : []];
    const name = namer?.(shape.field, value);
    if (name !== undefined) found.push(name);
    return found.length > 0 ? `${found.join('|')} (${digits})` : digits;
  };
}

function readArrayText(readElement: Read<string>): Read<string> {
  return (flat) => {
    let text = '';
    for (let left = flat.number(); left > 0; left--) {
      const element = readElement(flat);
      if (text.length <= SCOPE_CHARACTERS) text += left > 1 ? `${element}, ` : element;
    }
    return `[${text}]`;
  };
}

/** In a base other than ten, a negative number shows its bits. */
function integerText(value: number | bigint, { base, bits }: IntegerShape): string {
  const prefix = BASE_PREFIXES[base];
  if (prefix === undefined) return String(value);
  if (value >= 0) return prefix + value.toString(base);
  if (bits === undefined) return `-${prefix}${(-value).toString(base)}`;
  return prefix + BigInt.asUintN(bits, BigInt(value)).toString(base);
}

function floatText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

export function quote(text: string): string {
  const escaped = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(INVISIBLE, escaped);
}

function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
