import type { FieldText } from 'ctf-wasm/unstable';
import { Fragment } from 'preact';
import type { Axis } from '../state/axis.js';
import { hueOf } from '../timeline/palette.js';
import { type Column, type Line, nameOf } from './columns.js';

/** More than a screen has room for. */
const MOST_FIELDS = 200;

function field([name, text]: FieldText, index: number) {
  return (
    <Fragment key={index}>
      <span class="key">
        {index > 0 && ' '}
        {name}=
      </span>
      {text}
    </Fragment>
  );
}

interface EventRowProps {
  index: number;
  /** Absent until the worker has sent it. */
  line: Line | undefined;
  columns: readonly Column[];
  axis: Axis;
  isSelected: boolean;
  isMatch: boolean;
  isMeasured: boolean;
  isPicked: boolean;
  onPress(event: PointerEvent): void;
  onEnter(event: PointerEvent): void;
}

export function EventRow({
  index,
  line,
  columns,
  axis,
  isSelected,
  isMatch,
  isMeasured,
  isPicked,
  onPress,
  onEnter,
}: EventRowProps) {
  const cell = ({ key, kind, cell }: Column) => {
    const content = line ? cell(line, axis) : '';
    return (
      <td key={key} class={kind}>
        {typeof content === 'string' ? content : content.slice(0, MOST_FIELDS).map(field)}
      </td>
    );
  };
  return (
    <tr
      id={`event-${index + 1}`}
      class={[isMatch && 'match', isMeasured && 'measured', isPicked && 'picked']
        .filter(Boolean)
        .join(' ')}
      style={{ '--hue': String(line ? hueOf(nameOf(line.row)) : 0) }}
      aria-rowindex={index + 2}
      aria-selected={isSelected}
      aria-busy={!line}
      onPointerDown={onPress}
      onPointerEnter={onEnter}
    >
      {columns.map(cell)}
    </tr>
  );
}
