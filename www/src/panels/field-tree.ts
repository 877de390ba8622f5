// The fields of an event as a list that can be folded.

import type { Anatomy, Block, FieldNode } from 'ctf-wasm/unstable';

/** The most telling first. */
const SCOPES = [
  'payload',
  'event_context',
  'stream_context',
  'event_header',
  'packet_context',
  'packet_header',
];

export interface Entry {
  /** The same in all events of a class. */
  readonly key: string;
  /** The keys of the fields around it, from its scope on. */
  readonly around: readonly string[];
  /** From its scope on, without the options of variants. There are none inside an array. */
  readonly names: readonly string[] | undefined;
  readonly node: FieldNode;
  readonly block: Block;
  readonly canFold: boolean;
}

export function entriesOf({ event, packet }: Anatomy): Entry[] {
  const entries = [event, packet].flatMap((block) => {
    const open: Entry[] = [];
    return block.nodes.map((node, index) => {
      const parent = open[node.depth - 1];
      const isElement = parent !== undefined && node.key === parent.node.key + node.name;
      const own = node.key === parent?.node.key ? [] : [node.name];
      const entry = {
        key: `${parent?.key ?? ''}\n${node.name}`,
        around: parent ? [...parent.around, parent.key] : [],
        names: parent ? (isElement ? undefined : parent.names?.concat(own)) : own,
        node,
        block,
        canFold:
          node.foldedLength !== undefined || (block.nodes[index + 1]?.depth ?? 0) > node.depth,
      };
      open[node.depth] = entry;
      return entry;
    });
  });
  const rank = ({ around, key }: Entry) => SCOPES.indexOf((around[0] ?? key).slice(1));
  return entries.sort((a, b) => rank(a) - rank(b));
}

/** Headers, long arrays and long texts start folded. */
export function startsFolded({ node }: Entry): boolean {
  return node.foldedLength !== undefined || (node.depth === 0 && node.name.endsWith('_header'));
}
