// Fields as short text for people, with integers in their declared bases.

import { hexByte } from './json.js';
import type { FieldText } from './queries.js';
import type { IntegerShape, LabelSets, Namer, Shape } from './shape.js';
import { READ_INTEGER, type Read, readChoice } from './tape.js';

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
  return (tape) => {
    const fields: FieldText[] = [];
    let room = SCOPE_CHARACTERS;
    for (const { name, read } of reads) {
      const text = read(tape);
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
      return (tape) => String(tape.number() !== 0);
    case 'float':
      return (tape) => floatText(tape.number());
    case 'text':
      return (tape) => quote(shorten(tape.text(), SCOPE_CHARACTERS));
    case 'blob':
      return (tape) =>
        `<${Array.from(tape.blob().subarray(0, SCOPE_CHARACTERS), hexByte).join(' ')}>`;
    case 'integer':
      return readIntegerText(shape, labelSets, namer);
    case 'structure': {
      const members = shape.members.map(([name, part]) => ({ name, read: inner(part) }));
      return (tape) => `{${members.map(({ name, read }) => `${name}=${read(tape)}`).join(', ')}}`;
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
  return (tape) => {
    const value = read(tape);
    const [digits, found] = [integerText(value, shape), labels ? tape.labels(labels) : []];
    const name = namer?.(shape.field, value);
    if (name !== undefined) found.push(name);
    return found.length > 0 ? `${found.join('|')} (${digits})` : digits;
  };
}

function readArrayText(readElement: Read<string>): Read<string> {
  return (tape) => {
    let text = '';
    for (let left = tape.number(); left > 0; left--) {
      const element = readElement(tape);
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

function quote(text: string): string {
  const escaped = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(INVISIBLE, escaped);
}

function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
