// Choosing a board and its settings.

import type { Problem } from 'ctf-wasm';
import { fileProblem, messageOf } from 'ctf-wasm/unstable';
import { useEffect, useState } from 'preact/hooks';
import { readText } from '../opening/input.js';
import { ProblemList } from '../panels/problems.js';
import {
  addressOf,
  type Board,
  hex,
  isFtdi,
  isUsb,
  nameOf,
  obstacleOf,
  type Pipe,
  pipesOf,
} from './boards.js';
import { type Connection, connect } from './connection.js';
import { FileField, SelectField } from './fields.js';
import type { Bridge } from './protocol.js';
import { useBoards } from './use-boards.js';

const BRIDGES: readonly (readonly [Bridge, string])[] = [
  ['bulk', 'None: a plain bulk endpoint'],
  ['ftdi-uart', 'FTDI, as a UART'],
  ['ftdi-fifo', 'FTDI, as a synchronous FIFO'],
];
const FLOWS = [
  [false, 'None'],
  [true, 'RTS/CTS'],
] as const;
const BAUD_RATES = [9600, 57_600, 115_200, 230_400, 460_800, 921_600, 1e6, 2e6, 3e6];
const FRAMINGS = ['raw', 'cobs', 'slip', 'itm:0', 'tpiu:1,itm:0'];

interface Choices {
  readonly board?: Board;
  /** The next two settings apply only to that board. */
  readonly bridge?: Bridge | undefined;
  readonly pipeIndex: number;
  readonly baud: string;
  readonly hasFlowControl: boolean;
  readonly framing: string;
  readonly commandsZephyr: boolean;
  readonly metadata?: File | undefined;
  readonly rules?: File | undefined;
}

/** The last choices are kept, since connecting again seldom changes more than one. */
let lastChoices: Choices = {
  pipeIndex: 0,
  baud: '115200',
  hasFlowControl: false,
  framing: '',
  commandsZephyr: false,
};

function describe({ input, interfaceNumber, setting }: Pipe): string {
  return `0x${hex(0x80 | input, 2)} of interface ${interfaceNumber}${setting ? `, setting ${setting}` : ''}`;
}

export function ConnectForm({
  onConnected,
}: {
  onConnected(connection: Connection, metadata: File | undefined): void;
}) {
  const [boards, refreshBoards] = useBoards();
  const [choices, setChoices] = useState(lastChoices);
  const [problems, setProblems] = useState<readonly Problem[]>([]);
  const [connecting, setConnecting] = useState<AbortController>();
  useEffect(() => () => connecting?.abort(), [connecting]);

  const isChosen = choices.board !== undefined && boards.includes(choices.board);
  const board = isChosen ? choices.board : boards[0];
  const device = board && isUsb(board) ? board : undefined;
  const pipes = device ? pipesOf(device) : [];
  const pipeIndex = isChosen ? choices.pipeIndex : 0;
  const pipe = pipes[pipeIndex];
  const bridge = (isChosen && choices.bridge) || (device && isFtdi(device) ? 'ftdi-uart' : 'bulk');
  const obstacle = device && obstacleOf(device);
  const { baud, hasFlowControl, framing, commandsZephyr, metadata, rules } = choices;

  function change(changed: Partial<Choices>) {
    lastChoices = { ...lastChoices, ...changed };
    setChoices(lastChoices);
  }
  const choose = (board: Board) => change({ board, bridge: undefined, pipeIndex: 0 });
  const complain = (cause: unknown) => setProblems([fileProblem('', messageOf(cause))]);

  async function add(request: Promise<Board> | undefined) {
    try {
      const added = await request;
      await refreshBoards();
      if (added) choose(added);
    } catch (cause) {
      // The browser throws this error when the user chooses no board.
      if (!(cause instanceof DOMException && cause.name === 'NotFoundError')) complain(cause);
    }
  }

  async function start() {
    if (!board) return;
    const aborter = new AbortController();
    setConnecting(aborter);
    setProblems([]);
    try {
      const settings = {
        board: addressOf(board, boards),
        usb: pipe && { pipe, bridge },
        uart: { baud: Number(baud), hasFlowControl },
        framing: framing.trim() || 'raw',
        commandsZephyr,
        metadata,
        rules: rules && (await readText(rules)),
      };
      const outcome = await connect(settings, aborter.signal);
      if ('problems' in outcome) setProblems(outcome.problems);
      else onConnected(outcome, metadata);
    } catch (cause) {
      complain(cause);
    }
    setConnecting(undefined);
  }

  return (
    <form
      class="settings"
      onSubmit={(event) => {
        event.preventDefault();
        void start();
      }}
    >
      <fieldset disabled={connecting !== undefined}>
        <SelectField
          label="Board"
          options={boards.map((its) => [its, nameOf(addressOf(its, boards))])}
          whenEmpty="None yet: add its port or device"
          value={board}
          onChoose={choose}
        />
        <div class="control">
          <button
            type="button"
            disabled={!navigator.serial}
            onClick={() => add(navigator.serial?.requestPort())}
          >
            Add a serial port…
          </button>
          <button
            type="button"
            disabled={!navigator.usb}
            onClick={() => add(navigator.usb?.requestDevice({ filters: [] }))}
          >
            Add a USB device…
          </button>
          {!navigator.serial && <span class="key">This browser has no Web Serial.</span>}
          {!navigator.usb && <span class="key">This browser has no WebUSB.</span>}
        </div>
        {pipes.length > 1 && !obstacle && (
          <SelectField
            label="Endpoint"
            options={pipes.map((its, index) => [index, describe(its)])}
            value={pipeIndex}
            onChoose={(pipeIndex) => change({ board, bridge, pipeIndex })}
          />
        )}
        {device && !obstacle && (
          <SelectField
            label="Bridge chip"
            options={BRIDGES}
            value={bridge}
            onChoose={(bridge) => change({ board, bridge, pipeIndex })}
          />
        )}
        {(!device || bridge === 'ftdi-uart') && (
          <>
            <label>
              Baud rate
              <input
                type="number"
                required
                min={1}
                max={1e9}
                list="baud-rates"
                value={baud}
                onInput={({ currentTarget }) => change({ baud: currentTarget.value })}
              />
            </label>
            <SelectField
              label="Flow control"
              options={FLOWS}
              value={hasFlowControl}
              onChoose={(hasFlowControl: boolean) => change({ hasFlowControl })}
            />
          </>
        )}
        <label>
          Framing
          <input
            list="framings"
            placeholder="raw"
            spellcheck={false}
            value={framing}
            onInput={({ currentTarget }) => change({ framing: currentTarget.value })}
          />
        </label>
        <FileField
          label="Metadata"
          whenEmpty="Or the ELF file of firmware with the recorder"
          file={metadata}
          onChoose={(metadata) => change({ metadata })}
        />
        <FileField
          label="Rules"
          whenEmpty="Optional, for your own lanes"
          accept=".toml"
          file={rules}
          onChoose={(rules) => change({ rules })}
        />
        <label class="control">
          <input
            type="checkbox"
            checked={commandsZephyr}
            onChange={() => change({ commandsZephyr: !commandsZephyr })}
          />
          Send Zephyr’s enable and disable commands
        </label>
      </fieldset>
      <Suggestions id="baud-rates" values={BAUD_RATES} />
      <Suggestions id="framings" values={FRAMINGS} />
      {(obstacle || problems.length > 0) && (
        <div class="refusal" role="alert">
          <ProblemList problems={obstacle ? [fileProblem('', obstacle)] : problems} />
        </div>
      )}
      <div class="toolbar">
        <span class="key">The capture is kept in this browser until you delete it.</span>
        <button type="submit" class="primary" disabled={!board || Boolean(obstacle ?? connecting)}>
          {connecting ? 'Connecting…' : 'Connect'}
        </button>
      </div>
    </form>
  );
}

function Suggestions({ id, values }: { id: string; values: readonly (string | number)[] }) {
  return (
    <datalist id={id}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}
