// The event at the cursor: its fields, and the bytes that hold them.

import { formatSeconds, isDate } from 'ctf-wasm/unstable';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { counted, formatCount } from '../format.js';
import type { Detail } from '../protocol.js';
import { useViewer } from '../state/context.js';
import { clamp, toggled } from '../state/view.js';
import { nameOf } from '../table/columns.js';
import { Bytes } from './bytes.js';
import { FieldActions, PlotSplits } from './field-actions.js';
import { type Entry, entriesOf, startsFolded } from './field-tree.js';

/** The elements of an array that the decoder lists at once. */
const PAGE = 100;

function whenOf({ row: { timeNs, cycles } }: Detail): string {
  if (timeNs === undefined) return 'no time';
  const date = new Date(Number(timeNs / 1_000_000n)).toJSON();
  const time =
    isDate(timeNs) && date
      ? `${date.slice(0, -5).replace('T', ' ')}${formatSeconds(timeNs).slice(-10)} UTC`
      : `${formatSeconds(timeNs)} s`;
  return `${time} · cycle ${cycles}`;
}

export function DetailPanel() {
  const { detail, unfolding, unfold } = useViewer();
  const [chosenKey, choose] = useState<string>();
  /** The short fields that are not folded as they start. */
  const [flipped, flip] = useState<readonly string[]>([]);
  const entries = useMemo(() => (detail ? entriesOf(detail.anatomy) : []), [detail]);
  const chosen = entries.find(({ key }) => key === chosenKey);

  useLayoutEffect(() => {
    const { firstByte = 0, bytes = [], length = 0 } = detail?.anatomy.event ?? {};
    const byte = chosen && chosen.block === detail?.anatomy.event ? chosen.node.start >> 3 : 0;
    if (
      byte < length &&
      (byte < firstByte || byte >= firstByte + bytes.length) &&
      byte !== unfolding.firstByte
    )
      unfold({ ...unfolding, firstByte: byte });
  }, [chosen, detail]);

  if (!detail) return <aside class="detail" aria-label="Event detail" />;
  const { row, number, anatomy } = detail;
  const block = chosen?.block ?? anatomy.event;
  const omitted = anatomy.event.omittedNodes + anatomy.packet.omittedNodes;
  const firstOf = ({ node }: Entry) => unfolding.fields.find(([key]) => key === node.key)?.[1];
  const isFolded = (entry: Entry) =>
    entry.node.foldedLength === undefined
      ? startsFolded(entry) !== flipped.includes(entry.key)
      : firstOf(entry) === undefined;
  const folded = new Set(entries.filter(isFolded).map(({ key }) => key));

  /** With no `first`, it folds the field. */
  function listFrom({ node }: Entry, first: number | undefined) {
    const others = unfolding.fields.filter(([key]) => key !== node.key);
    unfold({ ...unfolding, fields: first === undefined ? others : [...others, [node.key, first]] });
  }

  function toggle(entry: Entry) {
    if (entry.node.foldedLength === undefined) flip(toggled(flipped, entry.key));
    else listFrom(entry, isFolded(entry) ? 0 : undefined);
  }

  function onByte(index: number) {
    const holds = ({ node, block: its }: Entry) =>
      its === block &&
      (node.value || node.foldedLength) &&
      node.start < 8 * index + 8 &&
      node.end > 8 * index;
    const entry = entries.findLast(holds);
    choose(entry?.key);
    flip(entry?.around.filter((key) => folded.has(key)).reduce(toggled, [...flipped]) ?? flipped);
  }

  const pager = (entry: Entry) => {
    const { foldedLength: length = 0, value, name } = entry.node;
    const first = firstOf(entry);
    if (value || first === undefined || (length <= PAGE && first === 0)) return null;
    const go = (to: number) => listFrom(entry, clamp(Math.floor(to) || 0, 0, length - 1));
    return (
      <span class="pager">
        <button
          type="button"
          aria-label={`Earlier elements of ${name}`}
          disabled={first === 0}
          onClick={() => go(first - PAGE)}
        >
          ‹
        </button>
        <input
          type="text"
          inputMode="numeric"
          aria-label={`First element of ${name}`}
          key={first}
          defaultValue={first}
          onChange={(event) => go(Number(event.currentTarget.value))}
        />
        <button
          type="button"
          aria-label={`Later elements of ${name}`}
          disabled={first + PAGE >= length}
          onClick={() => go(first + PAGE)}
        >
          ›
        </button>
      </span>
    );
  };
  const field = (entry: Entry, index: number) => {
    const { key, node, canFold } = entry;
    const { name, value, foldedLength, depth } = node;
    return (
      <li
        key={index}
        class={depth === 0 ? 'scope' : ''}
        aria-current={key === chosenKey}
        style={{ '--depth': String(depth) }}
      >
        {canFold && (
          <button
            type="button"
            class="fold"
            aria-label={`${folded.has(key) ? 'Unfold' : 'Fold'} ${name}`}
            aria-expanded={!folded.has(key)}
            onClick={() => toggle(entry)}
          />
        )}
        <button type="button" class="field" onFocus={() => choose(key)} onClick={() => choose(key)}>
          <span class="key">{name}</span>{' '}
          <span class={value && folded.has(key) ? 'value clamped' : 'value'}>
            {value?.text ?? (foldedLength && counted(foldedLength, 'element'))}
          </span>{' '}
          <span class="type">{node.class}</span>
        </button>
        {pager(entry)}
        <FieldActions entry={entry} detail={detail} />
      </li>
    );
  };
  return (
    <aside class="detail" aria-label="Event detail">
      <h2 title={nameOf(row)}>
        {nameOf(row)} {number !== undefined && <span>#{formatCount(number + 1)}</span>}
      </h2>
      <div class="scrolling">
        <PlotSplits detail={detail} />
        <ul>{entries.filter(({ around }) => !around.some((key) => folded.has(key))).map(field)}</ul>
        {omitted > 0 && (
          <p>Not listed: {counted(omitted, 'more field')}. Fold an array to see them.</p>
        )}
        <p>
          {whenOf(detail)}
          <br />
          {anatomy.file}
          {anatomy.isUnpacked && ', after decrypting or decompressing its packet'}
        </p>
      </div>
      <Bytes block={block} node={chosen?.node} onByte={onByte} />
    </aside>
  );
}
