import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage } from '../common/errors.ts';
import type { Log } from '../io/logger.ts';
import type { Journal } from '../persistence/journal.ts';
import type { Pause } from '../strategy/run-record.ts';
import { CachedTable } from './cached-table.ts';

/** The file is allocated at the start and overwritten in place, so that a full disk still accepts it. Only its first line counts. */
const BACKUP_FILE_BYTES = 1 << 16;

interface PauseBackup {
  /** A journal whose last run id is lower lacks runs: it is a restored backup, or they were never written. */
  lastRunId: number;
  pauses: [sessionKey: string, pause: Pause][];
}

const EMPTY_BACKUP: PauseBackup = { lastRunId: 0, pauses: [] };

/**
 * Pauses by session key, so they outlast restarts, reloads and changes of the EA's inputs. While the journal fails,
 * they are also kept in `pauses.json`, which the next start applies.
 */
export class PauseStore extends CachedTable<Pause> {
  private readonly backupPath?: string;
  private readonly log: Log;
  private backupText?: string;

  constructor(journal: Journal, directory: string | undefined, log: Log) {
    const { read, write } = journal;
    super(journal, read.getPause.bind(read), write.setPause.bind(write));
    this.backupPath = directory && join(directory, 'pauses.json');
    this.log = log;
    // Cached now, so that the backup has the pauses of charts that are not connected too.
    for (const sessionKey of read.listSessionKeys()) this.get(sessionKey);
    const { lastRunId, pauses } = this.readBackup();
    const lacksRuns = journal.getLastRunId() < lastRunId;
    for (const [sessionKey, pause] of pauses) {
      // The close request of a run that has been deleted since must not reach another.
      const isOrphan = pause === 'closing' && !lacksRuns && read.listResumableRuns(sessionKey).length === 0;
      this.set(sessionKey, isOrphan ? 'paused' : pause);
    }
    this.updateBackup();
  }

  /** Call after a change, and periodically. */
  updateBackup(): void {
    const isNeeded = this.journal.failure !== undefined || this.unsavedKeys.size > 0;
    const backup: PauseBackup = isNeeded
      ? { lastRunId: this.journal.getLastRunId(), pauses: [...this.values] }
      : EMPTY_BACKUP;
    const text = JSON.stringify(backup);
    if (!this.backupPath || text === this.backupText) return;
    const content = `${text}\n`.padEnd(BACKUP_FILE_BYTES);
    this.backupText = text;
    try {
      writeFileSync(this.backupPath, content, { flag: existsSync(this.backupPath) ? 'r+' : 'w', flush: true });
    } catch (error) {
      this.log.write('error', `A pause may not outlast a restart: ${getErrorMessage(error)}`);
    }
  }

  private readBackup(): PauseBackup {
    try {
      return this.backupPath ? JSON.parse(readFileSync(this.backupPath, 'utf8').split('\n')[0]) : EMPTY_BACKUP;
    } catch (error) {
      const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (!isMissing)
        this.log.write('warn', `Cannot read ${this.backupPath}; check your pauses. ${getErrorMessage(error)}`);
      return EMPTY_BACKUP;
    }
  }
}
