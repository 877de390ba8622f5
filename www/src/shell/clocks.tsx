// Putting several traces on one time axis.

import { Dialog } from '../controls/dialog.js';
import type { Opened } from '../protocol.js';
import { useViewer } from '../state/context.js';
import type { Timing } from '../state/view.js';
import { WarningBar } from './header.js';

/** The first thing that is amiss with the clocks, and a title for it. */
function troubleOf({ alignment, clockMistake }: Opened): [title: string, text: string] | undefined {
  const troubles: [string, string | undefined][] = [
    ['The clocks have not been moved:', clockMistake],
    ['The clocks are not aligned:', alignment.warnings[0]],
    ['Unrelated clocks:', alignment.unrelated?.replace(/^the clocks are unrelated, so /, '')],
    ['Some times may be wrong:', alignment.hiddenWraps[0]],
  ];
  return troubles.find((its): its is [string, string] => its[1] !== undefined);
}

export function ClocksBar({ onClick }: { onClick(): void }) {
  const trouble = troubleOf(useViewer().status.opened);
  if (!trouble) return null;
  return <WarningBar title={trouble[0]} text={trouble[1]} action="Align…" onClick={onClick} />;
}

function timingIn(form: HTMLFormElement, paths: readonly string[]): Timing {
  const data = new FormData(form);
  const text = (name: string) => String(data.get(name) ?? '').trim();
  const shifts = paths.flatMap((trace, index) => {
    const [offset, drift] = [text(`offset-${index}`), text(`drift-${index}`)];
    return offset || drift ? { trace, offset: offset || '0', driftPpm: Number(drift) } : [];
  });
  const align = text('align')
    .split(',')
    .map((name) => name.trim());
  return { anchor: data.has('anchor'), shifts, align: align.filter(Boolean) };
}

export function ClocksDialog({ onClose }: { onClose(): void }) {
  const { status, view, change } = useViewer();
  const { paths, alignment, clockMistake } = status.opened;
  const { anchor = false, shifts = [], align = [] } = view.timing ?? {};
  // Places in time mean something else on the new axis.
  const apply = (timing: Timing | undefined) =>
    change({ timing, window: undefined, selection: undefined, cursor: undefined });
  const asTheyAre = paths.map((trace) => ({ trace, offset: '0', driftPpm: 0 }));
  const warnings = [
    ...alignment.warnings,
    ...alignment.hiddenWraps,
    ...(alignment.unrelated ? [alignment.unrelated] : []),
  ];

  const row = (trace: string, index: number) => {
    const shift = shifts.find((its) => its.trace === trace);
    return (
      <tr key={trace}>
        <th scope="row">{trace || '.'}</th>
        <td>
          <input
            type="text"
            name={`offset-${index}`}
            aria-label={`Offset of ${trace}`}
            placeholder="as in -1.5ms"
            defaultValue={shift?.offset ?? ''}
          />
        </td>
        <td>
          <input
            type="number"
            step="any"
            name={`drift-${index}`}
            aria-label={`Drift of ${trace}`}
            defaultValue={shift?.driftPpm || ''}
          />
        </td>
      </tr>
    );
  };
  return (
    <Dialog title="Clocks" kind="settings clocks" onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          apply(timingIn(event.currentTarget, paths));
        }}
      >
        <label>
          <input type="checkbox" name="anchor" defaultChecked={anchor} /> <b>Anchor</b> captures of
          hw-bridge to the host’s clock
        </label>
        <div class="scrolling">
          <table>
            <thead>
              <tr>
                <th>Trace</th>
                <th>Offset to add</th>
                <th>Too fast by, in ppm</th>
              </tr>
            </thead>
            <tbody>{paths.map(row)}</tbody>
          </table>
        </div>
        {paths.length > 1 && (
          <label>
            <b>Align by span</b>{' '}
            <input
              type="text"
              name="align"
              placeholder="its name"
              defaultValue={align.join(', ')}
            />
            <span class="key">A span of the Rules tab that lasts from a send to its receipt.</span>
          </label>
        )}
        <div class="toolbar">
          <button type="submit" class="primary">
            Apply
          </button>
          {alignment.unrelated && (
            <button type="button" onClick={() => apply({ anchor, shifts: asTheyAre, align: [] })}>
              Leave them as they are
            </button>
          )}
          {view.timing && (
            <button type="button" onClick={() => apply(undefined)}>
              Reset
            </button>
          )}
        </div>
      </form>
      {clockMistake && (
        <p class="advice error" role="alert">
          {clockMistake}
        </p>
      )}
      {alignment.placements.map(({ text }) => (
        <p key={text} class="advice" role="status">
          {text}
        </p>
      ))}
      {warnings.map((warning) => (
        <p key={warning} class="advice warning">
          {warning}
        </p>
      ))}
    </Dialog>
  );
}
