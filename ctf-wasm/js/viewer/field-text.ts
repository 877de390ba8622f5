// Fields as short text for people, with integers in their declared bases.

import { hexByte } from '../api/json.js';
import type { ScopeReader } from '../events/event-reader.js';
import { READ_INTEGER, type Read, readChoice } from '../events/flat-events.js';
import type { IntegerShape, LabelSets, Namer, Shape } from '../events/shape.js';
import type { FieldText } from './queries.js';

/** The characters kept of one scope, so that a row is small whatever its event holds. */
const SCOPE_CHARACTERS = 2000;
/** Each field keeps this many beyond those, since it may have a column. */
const FIELD_CHARACTERS = 80;
const BASE_PREFIXES: Record<number, string> = { 2: '0b', 8: '0o', 16: '0x' };
/** Controls that JSON leaves alone, and marks that would reorder the text around them. */
const INVISIBLE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

type Value = readonly [text: string, members?: readonly FieldText[]];

interface Wording {
  readonly labelSets: LabelSets;
  readonly namer: Namer | undefined;
  readonly characters: number;
}

function scopeReader(characters: number): ScopeReader<readonly FieldText[]> {
  return (shape, labelSets, namer) =>
    readMembers(shape.kind === 'structure' ? shape.members : [['value', shape]], {
      labelSets,
      namer,
      characters,
    });
}

export const readFieldTexts = scopeReader(SCOPE_CHARACTERS);
export const readWholeTexts = scopeReader(Infinity);

function readMembers(
  members: readonly (readonly [string, Shape])[],
  wording: Wording,
): Read<FieldText[]> {
  const reads = members.map(([name, part]) => ({ name, read: readValue(part, wording) }));
  return (flat) => {
    let room = wording.characters;
    return reads.map(({ name, read }) => {
      const [whole, inner] = read(flat);
      const text = shorten(whole, Math.max(room, FIELD_CHARACTERS));
      room -= name.length + text.length;
      return inner ? [name, text, inner] : [name, text];
    });
  };
}

function readValue(shape: Shape, wording: Wording): Read<Value> {
  const { labelSets, namer, characters } = wording;
  const plain =
    (read: Read<string>): Read<Value> =>
    (flat) => [read(flat)];
  switch (shape.kind) {
    case 'null':
      return () => ['null'];
    case 'boolean':
      return (flat) => [String(flat.number() !== 0)];
    case 'float':
      return (flat) => [floatText(flat.number())];
    case 'text':
      return (flat) => [quote(shorten(flat.text(), characters))];
    case 'blob':
      return (flat) => [`<${Array.from(flat.blob().subarray(0, characters), hexByte).join(' ')}>`];
    case 'integer':
      return plain(readIntegerText(shape, labelSets, namer));
    case 'structure': {
      const read = readMembers(shape.members, wording);
      return (flat) => {
        const members = read(flat);
        return [`{${members.map(([name, text]) => `${name}=${text}`).join(', ')}}`, members];
      };
    }
    case 'array':
      return plain(readArrayText(readValue(shape.element, wording), characters));
    case 'choice':
      return readChoice<Value>(
        shape.options.map((option) => readValue(option, wording)),
        ['null'],
      );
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

function readArrayText(readElement: Read<Value>, characters: number): Read<string> {
  return (flat) => {
    let text = '';
    for (let left = flat.number(); left > 0; left--) {
      const [element] = readElement(flat);
      if (text.length <= characters) text += left > 1 ? `${element}, ` : element;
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
