// A capture in this browser, as something for the page to open.

import type { ComponentChildren } from 'preact';
import type { LiveCapture } from '../capture.js';
import { counted } from '../format.js';
import type { Input } from '../opening/input.js';
import type { Connection } from './connection.js';
import { whileReading } from './locks.js';
import { SaveButtons } from './save-buttons.js';

/** `afterEnd` joins the tools once the capture has ended. */
export function captureInput({ source, stop }: Connection, afterEnd: ComponentChildren): Input {
  const { id, name, rules } = source.latest;
  const closed = Promise.withResolvers<void>();
  void whileReading(id, () => closed.promise);
  const live: LiveCapture = {
    address: () => ({ port: source.openPort() }),
    stop,
    close() {
      stop();
      closed.resolve();
    },
    endsOnClose: () => source.latest.state.ending === null,
    Tools({ state }) {
      const { linkErrors } = source.latest;
      return (
        <span class="capture-tools">
          {linkErrors > 0 && (
            <span class="link-errors" title="Overruns, and errors of the line or the endpoint">
              {counted(linkErrors, 'link error')}
            </span>
          )}
          <SaveButtons capture={() => source.latest} />
          {state.ending !== null && afterEnd}
        </span>
      );
    },
  };
  return { name, live, problems: [], rules };
}
