// Light or dark: as the system is, until the user says otherwise.

import { useLayoutEffect, useState } from 'preact/hooks';

const STORAGE_KEY = 'ctf-viewer-theme';
const system = matchMedia('(prefers-color-scheme: dark)');
const changes = new EventTarget();
const { style } = document.documentElement;

/** Storage can be forbidden, and the choice then lasts as long as the page. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {}
}

function isDark(): boolean {
  return style.colorScheme ? style.colorScheme === 'dark' : system.matches;
}

export function toggleTheme(): void {
  const wantsDark = !isDark();
  style.colorScheme = wantsDark === system.matches ? '' : wantsDark ? 'dark' : 'light';
  withStorage((storage) => storage.setItem(STORAGE_KEY, style.colorScheme));
  changes.dispatchEvent(new Event('change'));
}

export function useIsDark(): boolean {
  const [value, setValue] = useState(isDark);
  useLayoutEffect(() => {
    const listening = new AbortController();
    for (const source of [system, changes]) {
      source.addEventListener('change', () => setValue(isDark()), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return value;
}

withStorage((storage) => {
  style.colorScheme = storage.getItem(STORAGE_KEY) ?? '';
});
