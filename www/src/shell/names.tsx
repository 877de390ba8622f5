// The ELF files that name addresses, and what came of each.

import { useLayoutEffect, useRef } from 'preact/hooks';
import { Dialog } from '../controls/dialog.js';
import { FileButton } from '../controls/file-button.js';
import { withPrograms } from '../opening/programs.js';
import type { ProgramFile } from '../protocol.js';
import { useViewer, type ViewerContext } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { WarningBar } from './header.js';

/** The decoder looks no further for an address that a program has. */
const SEARCHED_EVENTS = 1e6;

export interface ProgramProps {
  programs: readonly ProgramFile[];
  setPrograms(programs: readonly ProgramFile[]): void;
}

/** Sends `programs` to the worker whenever they change. */
export function useNames(
  { client, status, say }: ViewerContext,
  programs: readonly ProgramFile[],
): void {
  const { programTroubles: troubles, capture, totals } = status;
  const hasHadAny = useRef(false);
  hasHadAny.current ||= programs.length > 0;
  // The first events of a capture may have no address, so it looks again each time that they double.
  const round = useRef(0);
  if (capture && troubles?.some(({ severity }) => severity === 'warning'))
    round.current = Math.ceil(Math.log2(Math.min(totals?.events || 1, SEARCHED_EVENTS)));
  const { error } = useAnswer(
    hasHadAny.current ? (signal) => client.ask('setPrograms', programs, signal) : undefined,
    [programs, round.current],
  );
  useLayoutEffect(() => {
    const used = programs.filter(({ path }) => !troubles?.some((its) => its.path === path));
    if (error) say(error);
    else if (troubles && used.length > 0)
      say(`Addresses are named by ${used.map(({ path }) => path).join(', ')}.`);
  }, [troubles, error]);
}

export function NamesBar({ onClick }: { onClick(): void }) {
  const [trouble] = useViewer().status.programTroubles ?? [];
  if (!trouble) return null;
  const title = `${trouble.path} names nothing:`;
  return <WarningBar title={title} text={trouble.message} action="Names…" onClick={onClick} />;
}

export function NamesDialog({
  programs,
  setPrograms,
  onClose,
}: ProgramProps & { onClose(): void }) {
  const add = (files: File[]) =>
    setPrograms(
      withPrograms(
        programs,
        files.map((file) => ({ path: file.name, file })),
      ),
    );
  const replace = (old: ProgramFile, next: ProgramFile[]) =>
    setPrograms(programs.flatMap((its) => (its === old ? next : its)));
  return (
    <Dialog title="Names" kind="settings names" onClose={onClose}>
      <p class="key">
        The ELF file of the program that was traced names its threads, semaphores and functions. It
        can also be dropped on the page.
      </p>
      {programs.map((program) => (
        <ProgramRow
          key={program.path}
          program={program}
          onChange={(next) => replace(program, next)}
        />
      ))}
      <div class="toolbar">
        <FileButton kind="files" onPick={add}>
          Choose ELF files…
        </FileButton>
      </div>
    </Dialog>
  );
}

function ProgramRow({
  program,
  onChange,
}: {
  program: ProgramFile;
  onChange(next: ProgramFile[]): void;
}) {
  const { opened, programTroubles } = useViewer().status;
  const { path, trace = '', base } = program;
  const trouble = programTroubles?.find((its) => its.path === path);
  const folders = [...new Set([trace, ...opened.paths])].filter(Boolean);

  function setBase(input: HTMLInputElement) {
    const digits = input.value.replace(/^0x/i, '');
    if (input.reportValidity())
      onChange([{ ...program, base: digits ? BigInt(`0x${digits}`) : undefined }]);
  }

  return (
    <fieldset>
      <legend>{path}</legend>
      <div class="toolbar">
        {opened.paths.length > 1 && (
          <label>
            For
            <select
              value={trace}
              onChange={({ currentTarget: { value } }) =>
                onChange([{ ...program, trace: value || undefined }])
              }
            >
              <option value="">all traces</option>
              {folders.map((folder) => (
                <option key={folder}>{folder}</option>
              ))}
            </select>
          </label>
        )}
        <label>
          Base
          <input
            type="text"
            placeholder="as linked"
            title="What is added to its addresses, in hexadecimal"
            pattern="(0[xX])?[0-9a-fA-F]{1,16}"
            defaultValue={base === undefined ? '' : `0x${base.toString(16)}`}
            onChange={(event) => setBase(event.currentTarget)}
          />
        </label>
        <button type="button" onClick={() => onChange([])}>
          Remove
        </button>
      </div>
      {trouble && (
        <p class={`advice ${trouble.severity}`} role="alert">
          {trouble.message}
        </p>
      )}
    </fieldset>
  );
}
