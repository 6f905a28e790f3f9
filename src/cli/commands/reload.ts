import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { InputError } from '../../common/errors.ts';
import { reloadRuns } from '../../engine/reload.ts';
import { getDataDirectory } from '../../io/data-directory.ts';
import { isEngineRunning } from '../../io/directory-lock.ts';
import type { Journal } from '../../persistence/journal.ts';
import { loadStrategyFromWire } from '../../config/strategy-file.ts';
import { printLines } from '../print.ts';
import { withJournal } from '../with-journal.ts';

const POLL_INTERVAL_MS = 100;
/** An engine that cannot write its journal leaves a reload pending. */
const RELOAD_TIMEOUT_MS = 120_000;

export function registerCommand(command: Command): void {
  command
    .argument('[run]', 'its number, from "barwire log" (default: every live run that has not ended)')
    .action((id?: string) =>
      withJournal(async (journal) => {
        const text = await reloadRuns(journal, id, loadStrategyFromWire, (run) => waitForEngine(journal, run.id));
        printLines(text);
      }),
    );
}

async function waitForEngine({ read }: Journal, id: number): Promise<void> {
  const isPending = (): boolean =>
    read.getRun(id).state === 'connected' &&
    read.getEditedStrategy(id) !== undefined &&
    isEngineRunning(getDataDirectory());
  for (let elapsedMs = 0; isPending(); elapsedMs += POLL_INTERVAL_MS) {
    if (elapsedMs > RELOAD_TIMEOUT_MS)
      throw new InputError(`Run ${id} has not taken up the edit yet. See the engine's log.`, {
        code: 'reload-timeout',
      });
    await sleep(POLL_INTERVAL_MS);
  }
}
