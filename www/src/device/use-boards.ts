import { useCallback, useEffect, useState } from 'preact/hooks';
import { type Board, grantedBoards } from './boards.js';

/** The boards that are granted and plugged in, and a way to look again. */
export function useBoards(): [readonly Board[], refresh: () => Promise<void>] {
  const [boards, setBoards] = useState<readonly Board[]>([]);
  const refresh = useCallback(() => grantedBoards().then(setBoards), []);
  useEffect(() => {
    const aborter = new AbortController();
    for (const api of [navigator.serial, navigator.usb]) {
      for (const type of ['connect', 'disconnect']) {
        api?.addEventListener(type, refresh, { signal: aborter.signal });
      }
    }
    void refresh();
    return () => aborter.abort();
  }, [refresh]);
  return [boards, refresh];
}
