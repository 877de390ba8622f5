// The event at the cursor: its fields, and the bytes that hold them.

import { type Block, type FieldNode, formatSeconds, isDate } from 'ctf-wasm/unstable';
import { useMemo, useState } from 'preact/hooks';
import { counted, formatCount } from '../format.js';
import type { Detail } from '../protocol.js';
import { useViewer } from '../state/context.js';
import { nameOf } from '../table/columns.js';
import { Bytes } from './bytes.js';
import { FieldActions, PlotSplits } from './field-actions.js';

/** The most telling first. */
const SCOPES = [
  'payload',
  'event_context',
  'stream_context',
  'event_header',
  'packet_context',
  'packet_header',
];

interface Entry {
  /** A key for a field that is the same in all events of a class. */
  readonly key: string;
  readonly scope: string;
  readonly node: FieldNode;
  readonly block: Block;
}

function entriesOf({ anatomy }: Detail): Entry[] {
  const names: string[] = [];
  const entries = [anatomy.event, anatomy.packet].flatMap((block) =>
    block.nodes.map((node) => {
      names.splice(node.depth, Infinity, node.name);
      return { key: names.join('\n'), scope: names[0] ?? '', node, block };
    }),
  );
  return entries.sort((a, b) => SCOPES.indexOf(a.scope) - SCOPES.indexOf(b.scope));
}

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
  const { detail } = useViewer();
  const [chosenKey, choose] = useState<string>();
  const entries = useMemo(() => (detail ? entriesOf(detail) : []), [detail]);
  if (!detail) return <aside class="detail" aria-label="Event detail" />;
  const { row, number, anatomy } = detail;
  const chosen = entries.find(({ key }) => key === chosenKey);
  const block = chosen?.block ?? anatomy.event;
  const omitted = anatomy.event.omittedNodes + anatomy.packet.omittedNodes;

  function onByte(index: number) {
    const holds = ({ node, block: its }: Entry) =>
      its === block && node.value && node.start < 8 * index + 8 && node.end > 8 * index;
    choose(entries.find(holds)?.key);
  }

  const field = ({ key, node }: Entry, index: number) => (
    <li key={index} class={node.depth === 0 ? 'scope' : ''} aria-current={key === chosenKey}>
      <button
        type="button"
        style={{ '--depth': String(node.depth) }}
        onFocus={() => choose(key)}
        onClick={() => choose(key)}
      >
        <span class="key">{node.name}</span> <span class="value">{node.value?.text}</span>{' '}
        <span class="type">{node.class}</span>
      </button>
      <FieldActions node={node} detail={detail} />
    </li>
  );
  return (
    <aside class="detail" aria-label="Event detail">
      <h2 title={nameOf(row)}>
        {nameOf(row)} {number !== undefined && <span>#{formatCount(number + 1)}</span>}
      </h2>
      <div class="scrolling">
        <PlotSplits detail={detail} />
        <ul>{entries.map(field)}</ul>
        {omitted > 0 && <p>Not listed: {counted(omitted, 'more field')}.</p>}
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
