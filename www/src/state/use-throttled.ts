import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** `value`, changing no more often than once in `intervalMs`. */
export function useThrottled<Value>(value: Value, intervalMs: number): Value {
  const shown = useRef({ value, since: 0 }).current;
  const [, redraw] = useState({});
  if (value !== shown.value && performance.now() - shown.since >= intervalMs) {
    Object.assign(shown, { value, since: performance.now() });
  }
  useLayoutEffect(() => {
    if (value === shown.value) return undefined;
    // A timer can come a little early.
    const timer = setTimeout(redraw, shown.since + intervalMs + 2 - performance.now(), {});
    return () => clearTimeout(timer);
  });
  return shown.value;
}
