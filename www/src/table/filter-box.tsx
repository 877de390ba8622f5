// A box for an expression, with completion.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { complete } from './completion.js';

interface FilterBoxProps {
  id: string;
  label: string;
  placeholder: string;
  text: string;
  isInvalid?: boolean;
  onInput(text: string): void;
  onEnter?(event: KeyboardEvent): void;
}

export function FilterBox({
  id,
  label,
  placeholder,
  text,
  isInvalid,
  onInput,
  onEnter,
}: FilterBoxProps) {
  const { client } = useViewer();
  const input = useRef<HTMLInputElement>(null);
  /** Completion is offered for the text before it. */
  const [caret, setCaret] = useState<number>();
  const [chosen, choose] = useState(-1);
  const [wasFocused, setFocused] = useState(false);
  const words = useAnswer(wasFocused ? () => client.ask('vocabulary', undefined) : undefined, [
    wasFocused,
  ]).value;
  const { start = 0, offers = [] } =
    caret === undefined ? {} : complete(text.slice(0, caret), words ?? []);

  useLayoutEffect(() => {
    document.getElementById(`${id}-offer-${chosen}`)?.scrollIntoView({ block: 'nearest' });
  }, [id, chosen]);

  function edited({ value, selectionStart }: HTMLInputElement) {
    onInput(value);
    setCaret(value ? (selectionStart ?? undefined) : undefined);
    choose(-1);
  }

  function accept(offer: string) {
    const gap = /[^\s(]$/.test(text.slice(0, start)) ? ' ' : '';
    input.current?.setRangeText(`${gap}${offer} `, start, caret ?? start, 'end');
    if (input.current) edited(input.current);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const isBegun = caret !== undefined && start < caret;
    const offer =
      offers[event.key === 'Tab' && isBegun && !event.shiftKey ? Math.max(chosen, 0) : chosen];
    if (step && offers.length === 0) setCaret(input.current?.selectionStart ?? 0);
    else if (step)
      choose((Math.max(chosen, step < 0 ? 0 : -1) + step + offers.length) % offers.length);
    else if (offer && ['Tab', 'Enter'].includes(event.key)) accept(offer);
    else if (event.key === 'Escape' && offers.length === 0) input.current?.blur();
    else {
      if (/^(Escape|Enter|Arrow|Home|End)/.test(event.key)) setCaret(undefined);
      if (event.key === 'Enter') onEnter?.(event);
      return;
    }
    event.preventDefault();
  }

  return (
    <div class="filter-box">
      <input
        ref={input}
        id={id}
        type="text"
        role="combobox"
        autocomplete="off"
        spellcheck={false}
        aria-label={label}
        aria-invalid={isInvalid}
        aria-expanded={offers.length > 0}
        aria-controls={`${id}-offers`}
        aria-activedescendant={offers[chosen] && `${id}-offer-${chosen}`}
        placeholder={placeholder}
        value={text}
        onFocus={() => setFocused(true)}
        onBlur={() => setCaret(undefined)}
        onInput={(event) => edited(event.currentTarget)}
        onKeyDown={onKeyDown}
      />
      <div
        id={`${id}-offers`}
        role="listbox"
        tabIndex={-1}
        hidden={offers.length === 0}
        onMouseDown={(event) => event.preventDefault()}
      >
        {offers.map((offer, index) => (
          <div
            key={offer}
            id={`${id}-offer-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === chosen}
            onPointerUp={() => accept(offer)}
          >
            {offer}
          </div>
        ))}
      </div>
    </div>
  );
}
