import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { postControl, resumeLater } from './control-faults.ts';
import { waitBars, waitForPosition, waitUntil, type Fault, type Steps } from './fault.ts';
import { restartEngine } from './process-faults.ts';
import type { Simulation } from './simulation.ts';

const HEALTH_TIMEOUT_MS = 5000;

/** Returns whether `/health` comes to report a journal error, or stops reporting one, as `expected`. */
async function waitForJournalError({ engine }: Simulation, expected: boolean): Promise<boolean> {
  const deadline = performance.now() + HEALTH_TIMEOUT_MS;
  for (; performance.now() < deadline; await sleep(50)) {
    const { body } = await engine.request('GET', '/health');
    if (/journal/i.test(JSON.stringify(body)) === expected) return true;
  }
  return false;
}

/** Plays bars and requests a close while the journal is unusable. */
async function* closeWithoutJournal(simulation: Simulation): Steps {
  if (simulation.random.integer(2)) yield* waitBars(2);
  yield* postControl(simulation, 'close');
  yield* waitBars(3);
}

/** `blockWrites` returns the function that unblocks them. */
function createWriteFailure(blockWrites: (simulation: Simulation) => () => void): Fault {
  return {
    resources: ['engine', 'controls'],
    isSlow: true,
    async *inject(simulation) {
      yield* waitUntil(() => simulation.model.isConnected);
      yield* waitForPosition(simulation);
      const unblockWrites = blockWrites(simulation);
      simulation.model.isJournalWritable = false;
      yield* closeWithoutJournal(simulation);
      const hasFired = await waitForJournalError(simulation, true);
      unblockWrites();
      simulation.model.isJournalWritable = true;
      yield* waitBars(1);
      if (!(await waitForJournalError(simulation, false)))
        simulation.reportViolation('liveness', '/health reports a journal error after the journal has recovered');
      yield* postControl(simulation, 'resume');
      return hasFired;
    },
  };
}

export const STORAGE_FAULTS: Record<string, Fault> = {
  // With a file size limit of 0, every write of the engine fails, the log's included.
  'disk full': createWriteFailure(({ engine }) => {
    const setFileSizeLimit = (limit) => execFileSync('prlimit', [`--pid=${engine.pid}`, `--fsize=${limit}:`]);
    setFileSizeLimit(0);
    return () => setFileSizeLimit('unlimited');
  }),

  'journal locked': createWriteFailure(({ engine }) => {
    const database = new DatabaseSync(join(engine.dataDirectory, 'journal.db'), { timeout: 5000 });
    database.exec('BEGIN IMMEDIATE');
    return () => database.close();
  }),

  'data directory deleted': {
    resources: ['engine', 'controls'],
    isSlow: true,
    async *inject(simulation) {
      yield* waitUntil(() => simulation.model.isConnected);
      yield* waitForPosition(simulation);
      rmSync(simulation.engine.dataDirectory, { recursive: true });
      yield* closeWithoutJournal(simulation);
      if (!(await waitForJournalError(simulation, true)))
        simulation.reportViolation('liveness', '/health does not report the deleted journal');
      // The engine restores the journal, so the position and the pause must survive a restart.
      yield* restartEngine(simulation, 'SIGTERM');
      yield* resumeLater(simulation);
      return true;
    },
  },
};
