// Fields as JavaScript values.

import type { Fields, Value } from '../api/events.js';
import { READ_INTEGER, type Read, readChoice } from './flat-events.js';
import type { LabelSets, Shape } from './shape.js';

interface Member {
  readonly name: string;
  readonly read: Read<Value>;
}

/** Compiling a structure costs about as much as reading it this often. */
const USES_BEFORE_COMPILING = 1000;
const MOST_COMPILED_MEMBERS = 256;

let canCompile = true;

export function readFields(shape: Shape, labelSets: LabelSets): Read<Fields> {
  return readValue(shape, labelSets) as Read<Fields>;
}

function readValue(shape: Shape, labelSets: LabelSets): Read<Value> {
  const inner = (part: Shape) => readValue(part, labelSets);
  switch (shape.kind) {
    case 'null':
      return () => null;
    case 'boolean':
      return (flat) => flat.number() !== 0;
    case 'float':
      return READ_INTEGER.number;
    case 'text':
      return (flat) => flat.text();
    case 'blob':
      return (flat) => flat.blob();
    case 'integer': {
      const read = READ_INTEGER[shape.form];
      const labels = shape.labelSet === undefined ? undefined : labelSets[shape.labelSet];
      return labels ? (flat) => ({ value: read(flat), labels: flat.labels(labels) }) : read;
    }
    case 'structure':
      return readStructure(shape.members.map(([name, part]) => ({ name, read: inner(part) })));
    case 'array':
      return readArray(inner(shape.element));
    case 'choice':
      return readChoice(shape.options.map(inner), null);
  }
}

function readStructure(members: Member[]): Read<Fields> {
  let read = readMemberByMember(members);
  let uses = 0;
  return (flat) => {
    if (uses <= USES_BEFORE_COMPILING && uses++ === USES_BEFORE_COMPILING)
      read = compile(members) ?? read;
    return read(flat);
  };
}

/**
 * An object literal is several times as fast to make. Only names go into the code, each as a JSON
 * string. It gives nothing where the host forbids making code.
 */
function compile(members: Member[]): Read<Fields> | undefined {
  if (!canCompile || members.length > MOST_COMPILED_MEMBERS) return undefined;
  // Only a computed key makes `__proto__` a plain property.
  const key = (name: string) => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));
  const properties = members.map(({ name }, index) => `${key(name)}: read${index}(flat)`);
  const parameters = members.map((_, index) => `read${index}`);
  try {
    const make = new Function(...parameters, `return (flat) => ({ ${properties.join(', ')} });`);
    return make(...members.map(({ read }) => read));
  } catch {
    canCompile = false;
    return undefined;
  }
}

function readMemberByMember(members: Member[]): Read<Fields> {
  // A copy of this owns every name already, so assigning to `__proto__` sets a plain property.
  const blank = Object.fromEntries<Value>(members.map(({ name }) => [name, null]));
  return (flat) => {
    const fields = { ...blank };
    for (const { name, read } of members) fields[name] = read(flat);
    return fields;
  };
}

function readArray(readElement: Read<Value>): Read<Value[]> {
  return (flat) => {
    const elements = [];
    for (let left = flat.number(); left > 0; left--) elements.push(readElement(flat));
    return elements;
  };
}
