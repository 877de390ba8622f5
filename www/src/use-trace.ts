// The state of the open trace, which a worker decodes.

import type { Problem } from 'ctf-wasm';
import { fileProblem, messageOf } from 'ctf-wasm/unstable';
import { useCallback, useRef, useState } from 'preact/hooks';
import type { Request, RowRange, Update } from './messages.js';
import type { Input } from './opening/input.js';

export interface TraceState extends Update {
  /** Differs for each trace that is opened. */
  readonly serial: number;
  readonly name?: string;
  /** Files that could not be listed. */
  readonly listingProblems?: readonly Problem[];
}

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }));

export function useTrace() {
  const [state, setState] = useState<TraceState>();
  const worker = useRef<Worker | undefined>(undefined);
  const latest = useRef(0);

  const open = useCallback(async (pending: Promise<Input>) => {
    const serial = ++latest.current;
    const update = (change: Partial<TraceState>) =>
      setState((old) => (old?.serial === serial ? { ...old, ...change } : old));
    const fail = (message: string) => update({ failure: [fileProblem('', message)] });
    // Ending the worker cancels its work and returns all its memory.
    worker.current?.terminate();
    setState({ serial });
    try {
      const { name, files, problems } = await pending;
      if (serial !== latest.current) return;
      update({ name, listingProblems: problems });
      worker.current = new Worker(workerUrl);
      worker.current.onmessage = ({ data }: MessageEvent<Update>) => update(data);
      worker.current.onerror = ({ message }) => fail(message || 'the decoder could not start');
      worker.current.postMessage({ type: 'open', files } satisfies Request);
    } catch (cause) {
      fail(messageOf(cause));
    }
  }, []);

  const requestRows = useCallback((range: RowRange) => {
    worker.current?.postMessage({ type: 'rows', range } satisfies Request);
  }, []);

  return { state, open, requestRows };
}
