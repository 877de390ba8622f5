// Fields as JavaScript values.

import type { Fields, Value } from './api.js';
import type { LabelSets, Shape } from './shape.js';
import { READ_INTEGER, type Read, readChoice } from './tape.js';

export function readFields(shape: Shape, labelSets: LabelSets): Read<Fields> {
  return readValue(shape, labelSets) as Read<Fields>;
}

function readValue(shape: Shape, labelSets: LabelSets): Read<Value> {
  const inner = (part: Shape) => readValue(part, labelSets);
  switch (shape.kind) {
    case 'null':
      return () => null;
    case 'boolean':
      return (tape) => tape.number() !== 0;
    case 'float':
      return READ_INTEGER.number;
    case 'text':
      return (tape) => tape.text();
    case 'blob':
      return (tape) => tape.blob();
    case 'integer': {
      const read = READ_INTEGER[shape.form];
      const labels = shape.labelSet === undefined ? undefined : labelSets[shape.labelSet];
      return labels ? (tape) => ({ value: read(tape), labels: tape.labels(labels) }) : read;
    }
    case 'structure':
      return readStructure(shape.members.map(([name, part]) => ({ name, read: inner(part) })));
    case 'array':
      return readArray(inner(shape.element));
    case 'choice':
      return readChoice(shape.options.map(inner), null);
  }
}

function readStructure(members: { name: string; read: Read<Value> }[]): Read<Fields> {
  // A copy of this owns every name already, so assigning to `__proto__` sets a plain property.
  const blank = Object.fromEntries<Value>(members.map(({ name }) => [name, null]));
  return (tape) => {
    const fields = { ...blank };
    for (const { name, read } of members) fields[name] = read(tape);
    return fields;
  };
}

function readArray(readElement: Read<Value>): Read<Value[]> {
  return (tape) => {
    const elements = [];
    for (let left = tape.number(); left > 0; left--) elements.push(readElement(tape));
    return elements;
  };
}
