// What the figures lack: events that were lost, and time in which it is not known who ran.

import type { CpuFigures, Statistics } from 'ctf-wasm';
import { useViewer } from '../state/context.js';
import { FigureTable, Share } from './figure-table.js';

/** Every trace has a little unknown time, before its first switch. */
const NOTABLE_SHARE = 0.01;

export function LossNote({ statistics }: { statistics: Statistics }) {
  const { losses, lostEvents, lostPackets, skippedBytes, unpaired } = statistics;
  const hasGaps = lostEvents + lostPackets + skippedBytes + unpaired > 0;
  return (
    <p class="key losses">
      Losses: {losses}.
      {hasGaps && ' A span that crosses a gap is uncertain, and is in no other figure.'}
    </p>
  );
}

export function UnknownCpuTable({ cpus }: { cpus: readonly CpuFigures[] }) {
  const { axis } = useViewer();
  const items = cpus
    .map((cpu) => ({ ...cpu, share: cpu.unknownNs / (cpu.knownNs + cpu.unknownNs) }))
    .filter(({ share }) => share > NOTABLE_SHARE);
  const row = ({ name, share, unknownNs }: (typeof items)[number], index: number) => (
    <tr key={index}>
      <th scope="row" title={`The shares of threads are of the rest of the time of ${name}`}>
        {name}
      </th>
      <td>
        <Share share={share} />
      </td>
      <td>{axis.formatLength(unknownNs)}</td>
    </tr>
  );
  return (
    <FigureTable
      caption="Not known who ran"
      headings={['Share of its time', 'Time']}
      items={items}
      row={row}
    />
  );
}
