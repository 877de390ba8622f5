// The bytes of an event or of a packet's head, with one field's bits lit.

import type { Block, FieldNode } from 'ctf-wasm/unstable';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { counted, formatCount } from '../format.js';
import { useSize } from '../state/use-size.js';

/** A narrow panel has room for fewer. */
const [LONG_LINE, SHORT_LINE, LONG_LINE_PIXELS] = [12, 8, 320];
/** Of a longer field, only the bytes are lit. */
const MOST_BYTES_AS_BITS = 12;

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
const upTo = (first: number, end: number) =>
  Array.from({ length: Math.max(0, end - first) }, (_, index) => first + index);

interface BytesProps {
  block: Block;
  node: FieldNode | undefined;
  /** The user pointed at the byte with this index. */
  onByte(index: number): void;
}

export function Bytes({ block: { bytes, firstByte, offset, length }, node, onByte }: BytesProps) {
  const { start = 0, end = 0, isBigEndian = false } = node ?? {};
  const [firstLit, endLit] = [Math.floor(start / 8), end > start ? Math.ceil(end / 8) : 0];
  const dump = useRef<HTMLDivElement>(null);
  const perLine = useSize(dump).width < LONG_LINE_PIXELS ? SHORT_LINE : LONG_LINE;
  const [lines, endByte] = [Math.ceil(bytes.length / perLine), firstByte + bytes.length];

  useLayoutEffect(() => {
    dump.current?.querySelector('mark')?.scrollIntoView({ block: 'nearest' });
  }, [node, firstByte]);

  const byte = (index: number) => {
    const Tag = index >= firstLit && index < endLit ? 'mark' : 'span';
    return (
      <Tag key={index} onPointerDown={() => onByte(index)}>
        {hex(bytes[index - firstByte] ?? 0, 2)}
      </Tag>
    );
  };
  const line = (number: number) => (
    <div key={number}>
      <span class="offset">{hex(offset + firstByte + number * perLine, 8)}</span>
      {upTo(
        firstByte + number * perLine,
        Math.min(endByte, firstByte + (number + 1) * perLine),
      ).map(byte)}
    </div>
  );
  /** The most significant is on the left, whichever end the field's bits count from. */
  const bitsOf = (index: number) => (
    <span key={index}>
      {upTo(0, 8).map((place) => {
        const position = 8 * index + (isBigEndian ? place : 7 - place);
        const Tag = position >= start && position < end ? 'mark' : 'span';
        return <Tag key={place}>{((bytes[index - firstByte] ?? 0) >> (7 - place)) & 1}</Tag>;
      })}
    </span>
  );
  return (
    <section class="bytes" aria-label="Bytes">
      <p>
        {node
          ? `${node.name}: ${counted(end - start, 'bit')} from byte ${formatCount(offset + firstLit)}${start % 8 ? `, bit ${start % 8}` : ''}`
          : `${counted(length, 'byte')} from byte ${formatCount(offset)}`}
        {bytes.length < length && `. Only ${counted(bytes.length, 'byte')} are shown.`}
      </p>
      <div ref={dump} class="hex">
        {upTo(0, lines).map(line)}
      </div>
      {endLit > firstLit &&
        endLit - firstLit <= MOST_BYTES_AS_BITS &&
        firstLit >= firstByte &&
        endLit <= endByte && <div class="bits">{upTo(firstLit, endLit).map(bitsOf)}</div>}
    </section>
  );
}
