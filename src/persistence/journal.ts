import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage, type InputError } from '../common/errors.ts';
import { isLockError, isStorageError } from '../io/database.ts';
import type { JournalFile } from './journal-file.ts';
import { JournalReader } from './journal-reader.ts';
import { JournalWriter } from './journal-writer.ts';
import type { Segment } from './segments.ts';

/** The delay of a write that no reply waits for. */
const BATCH_DELAY_MS = 100;
const LOCK_RETRY_MS = 5;
/** A lock that lasts longer is a failure. Commands such as `forget` hold it for milliseconds. */
const LOCK_TIMEOUT_MS = 2000;
const MERGED_BAR_COUNT = 256;
const CHECKPOINT_IDLE_MS = 1000;
/** Lets a running engine commit between two steps of a deletion. */
const PURGE_INTERVAL_MS = 15;

export interface QueuedWrite {
  /** Runs in a transaction, and again after each rollback. */
  write(): void;
  /** Called once the write has left the queue: committed, or dropped with the `error` that it threw itself. */
  onDone?(error?: unknown): void;
  /** Called after each commit that fails for the file or the disk. The write stays queued. */
  onDeferred?(error: unknown): void;
}

/** The record of every run. Queued writes share the next commit, and stay queued, in order, until one succeeds. */
export class Journal {
  readonly file: JournalFile;
  readonly read: JournalReader;
  readonly write: JournalWriter;
  /** Why the journal cannot be written, while that lasts. */
  failure?: string;
  /** Set once the file has been restored after its deletion. */
  restoreNotice?: string;
  /** Set once writes go to a recovery journal. It is then the `failure` until the engine stops. */
  failoverNotice?: string;
  /** Called when an empty recovery journal starts, to enqueue the rows that exist only in memory. */
  readonly failoverListeners = new Set<() => void>();
  private readonly queue = new Set<QueuedWrite>();
  /** In an empty recovery journal: by run id, the number of bars that were lost with the old file. */
  private lostBarCounts?: Map<number, number>;
  private immediate?: NodeJS.Immediate;
  private timer?: NodeJS.Timeout;
  private lockedAt?: number;
  private checkpointAt = 0;
  private restoring?: Promise<void>;
  private lastRunId?: number;

  constructor(file: JournalFile) {
    this.file = file;
    this.read = new JournalReader(file);
    this.write = new JournalWriter(file);
  }

  get queuedCount(): number {
    return this.queue.size;
  }

  /** Includes the runs that are not written yet. */
  getLastRunId(): number {
    return (this.lastRunId ??= this.read.getLastRunId());
  }

  /** Only the engine creates runs, so it can number them before they are written. */
  allocateRunId(): number {
    return (this.lastRunId = this.getLastRunId() + 1);
  }

  /** An urgent write commits in this turn of the event loop, together with all that are queued. */
  enqueue(queued: QueuedWrite, isUrgent: boolean): void {
    this.queue.add(queued);
    if (isUrgent) this.immediate ??= setImmediate(() => this.flush());
    else this.timer ??= setTimeout(() => this.flush(), BATCH_DELAY_MS);
  }

  /** Resolves to true once `write` is on the disk, or to false if the commit fails. It is then retried. */
  commitOrDefer(write: () => void): Promise<boolean> {
    return new Promise((resolve) =>
      this.enqueue({ write, onDone: (error) => resolve(!error), onDeferred: () => resolve(false) }, true),
    );
  }

  /** Resolves once `write` is on the disk. If the commit fails, rejects and does not retry. */
  commit<Result>(write: () => Result): Promise<Result> {
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    let result: Result;
    const queued: QueuedWrite = {
      write: () => void (result = write()),
      onDone: (error) => (error ? reject(error) : resolve(result)),
      onDeferred: (error) => void (this.queue.delete(queued), reject(error)),
    };
    this.enqueue(queued, true);
    return promise;
  }

  /**
   * Within a commit, adds bars from `runIndex` on. Live bars arrive one per block, and are merged periodically so
   * that a long run loads quickly. The run id staggers the merges of different runs.
   */
  append(runId: number, runIndex: number, segment: Segment): void {
    const start = runIndex - (this.lostBarCounts?.getOrInsert(runId, runIndex) ?? 0);
    this.write.addSegment(runId, start, segment);
    const end = start + segment.bars.length;
    const isMergeDue = (end + runId) % MERGED_BAR_COUNT < segment.bars.length;
    if (!isMergeDue || segment.bars.length >= MERGED_BAR_COUNT / 2) return;
    const mergeStart = this.read.findBlockEnd(runId, end - MERGED_BAR_COUNT) ?? start;
    const merged = this.read.getSegment(runId, mergeStart, end);
    this.write.dropBlocks(runId, mergeStart);
    this.write.addSegment(runId, mergeStart, merged);
  }

  /** Deletes hidden runs, in short transactions. */
  async purge(runIds: readonly number[]): Promise<void> {
    while (runIds.length > 0 && !(await this.commit(() => this.write.deleteHiddenRows(runIds)))) {
      await sleep(PURGE_INTERVAL_MS);
    }
  }

  /** Call periodically. Checks the files, restores them or fails over, retries after a failure, and checkpoints. */
  async maintain(): Promise<void> {
    if (this.restoring) return this.restoring;
    try {
      this.file.renewLock();
      this.file.checkFiles();
    } catch (error) {
      this.failure = getErrorMessage(error);
      const { code } = error as InputError;
      if (code === 'database-deleted') this.restoring = this.restore();
      else if (code === 'database-truncated' || code === 'database-replaced') this.restoring = this.failOver();
      await this.restoring;
      this.restoring = undefined;
      return;
    }
    if (this.failure !== this.failoverNotice) this.flush();
    else this.checkpointIfIdle();
  }

  close(): void {
    if (this.queue.size > 0) this.flush();
    clearTimeout(this.timer);
    this.file.close();
  }

  private flush(): void {
    clearImmediate(this.immediate);
    clearTimeout(this.timer);
    this.immediate = this.timer = undefined;
    let current: QueuedWrite | undefined;
    try {
      this.file.runTransaction(() => {
        for (current of this.queue) current.write();
        current = undefined;
        // An empty transaction would succeed on a full disk.
        if (this.failure) this.write.touchHeader();
      });
    } catch (error) {
      if (!current || isStorageError(error)) return this.deferQueue(error);
      this.queue.delete(current);
      current.onDone?.(error);
      return this.flush();
    }
    this.failure = this.failoverNotice;
    this.lockedAt = undefined;
    this.checkpointAt = performance.now() + CHECKPOINT_IDLE_MS;
    const committed = [...this.queue];
    this.queue.clear();
    for (const queued of committed) queued.onDone?.();
  }

  private deferQueue(error: unknown): void {
    const now = performance.now();
    if (isLockError(error) && now - (this.lockedAt ??= now) < LOCK_TIMEOUT_MS) {
      this.timer = setTimeout(() => this.flush(), LOCK_RETRY_MS);
      return;
    }
    this.failure = getErrorMessage(error);
    for (const queued of this.queue) queued.onDeferred?.(error);
  }

  private async restore(): Promise<void> {
    try {
      await this.file.restore();
    } catch (error) {
      this.failure += ` It cannot be restored: ${getErrorMessage(error)}.`;
      return;
    }
    this.restoreNotice =
      `${this.file.path} was deleted while in use, and has been restored in full. ` +
      "Check the data directory's other files, such as your strategies, and restart the engine.";
    this.flush();
  }

  private async failOver(): Promise<void> {
    const cause = this.failure;
    try {
      if ((await this.file.failOver()).isEmpty) {
        this.lostBarCounts = new Map();
        // The queued writes refer to the listeners' rows, so they go last.
        const queued = [...this.queue];
        this.queue.clear();
        for (const listener of this.failoverListeners) listener();
        for (const write of queued) this.queue.add(write);
      }
    } catch (error) {
      this.failure = `${cause} No recovery journal can be created: ${getErrorMessage(error)}.`;
      return;
    }
    this.failoverNotice = `${cause} Later records are in ${this.file.path}.`;
    this.flush();
  }

  /** SQLite alone keeps months of a daily chart in the -wal file, and a copy of the main file would lack them. */
  private checkpointIfIdle(): void {
    if (performance.now() < this.checkpointAt) return;
    this.checkpointAt = Infinity;
    try {
      this.file.checkpointPassive();
    } catch {
      // The -wal file still has the data, and a disk that stays full fails the next commit.
    }
  }
}
