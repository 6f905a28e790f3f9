import { getErrorMessage, type InputError } from '../common/errors.ts';
import { isLockError } from '../io/database.ts';
import type { Log } from '../io/logger.ts';
import type { Instrument } from '../market/instrument.ts';
import { TrialLedger, type LedgerEntry } from '../persistence/trial-ledger.ts';

/** Adds finished tests to the trial ledger without waiting for its lock, so that it never delays live trading. */
export class TrialRecorder {
  private readonly directory?: string;
  private readonly log: Log;
  private readonly pending: { runId: number; instrument: Instrument; entry: LedgerEntry }[] = [];
  private ledger?: TrialLedger;

  /** Without a `directory`, nothing is recorded. */
  constructor(directory: string | undefined, log: Log) {
    this.directory = directory;
    this.log = log;
  }

  add(runId: number, instrument: Instrument, entry: LedgerEntry): void {
    this.pending.push({ runId, instrument, entry });
    this.writePending(true);
  }

  /** Call periodically. Closes the file afterwards, so that later trials reach a file that has been recreated. */
  flush(canRetry: boolean): void {
    this.writePending(canRetry);
    this.ledger?.close();
    this.ledger = undefined;
  }

  private writePending(canRetry: boolean): void {
    for (; this.pending.length > 0; this.pending.shift()) {
      const [{ runId, instrument, entry }] = this.pending;
      try {
        if (this.directory) (this.ledger ??= new TrialLedger(this.directory, 0)).recordTrials(instrument, [entry]);
      } catch (error) {
        if (canRetry && (isLockError(error) || (error as InputError).code === 'database-full')) return;
        this.log.write('warn', `Run ${runId} is not counted among the trials. ${getErrorMessage(error)}`);
      }
    }
  }
}
