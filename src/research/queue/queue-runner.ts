import type { Queue } from 'bullmq';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../common/errors.ts';
import { getPackageVersion } from '../../io/package-files.ts';
import { deserializeOutcome, storedOutcomesSchema } from '../trials/outcome-format.ts';
import { hashPlugins } from '../../persistence/content-hash.ts';
import type { Study } from '../trials/study.ts';
import type { Batch, Outcome, TrialRunner } from '../trials/trial.ts';
import type { RedisAddress } from './redis-address.ts';
import { deleteStudy, storeStudy, STUDY_TTL_MS } from './study-store.ts';
import { HEARTBEAT_KEY, openQueue, toRedisError, type TrialJob } from './trial-queue.ts';

const POLL_INTERVAL_MS = 20;
const WORKER_CHECK_INTERVAL_MS = 3000;

interface PendingJob {
  resolve(outcomes: Outcome[]): void;
  reject(error: Error): void;
}

/** Submits batches to `barwire worker` processes through Redis. */
export class QueueRunner implements TrialRunner {
  private readonly queue: Queue<TrialJob, unknown>;
  private readonly address: RedisAddress;
  private readonly study: Study;
  private readonly log: (text: string) => void;
  readonly concurrency = 256;

  private readonly searchId = randomUUID();
  private readonly version = getPackageVersion();
  private readonly pendingJobs = new Map<string, PendingJob>();
  private readonly polling: Promise<void>;
  private readonly studyStored: Promise<unknown>;
  private stopReason: Error | undefined = undefined;
  private jobCount = 0;

  static async open(address: RedisAddress, study: Study, log: (text: string) => void): Promise<QueueRunner> {
    return new QueueRunner(await openQueue(address), address, study, log);
  }

  private constructor(
    queue: Queue<TrialJob, unknown>,
    address: RedisAddress,
    study: Study,
    log: (text: string) => void,
  ) {
    this.queue = queue;
    this.address = address;
    this.study = study;
    this.log = log;
    this.studyStored = this.storeStudy();
    this.polling = this.pollResults().catch((error: unknown) => this.stop(toRedisError(address, error)));
  }

  run(batch: Batch): Promise<Outcome[]> {
    return new Promise((resolve, reject) => {
      if (this.stopReason) return reject(this.stopReason);
      const job = { ...batch, version: this.version, search: this.searchId, plugins: hashPlugins(batch.strategy) };
      const jobId = `${this.searchId}-${this.jobCount++}`;
      this.pendingJobs.set(jobId, { resolve, reject });
      this.studyStored
        .then(() => (this.stopReason ? undefined : this.queue.add('trials', job, { jobId })))
        .catch((error: unknown) => this.stop(toRedisError(this.address, error)));
    });
  }

  /** Deletes this search's study and jobs from Redis. Unfinished batches reject with `reason`. */
  async close(reason = new Error('The queue was closed.')): Promise<void> {
    this.stop(reason);
    await this.polling;
    const client = await this.queue.getBackend().client;
    await Promise.allSettled([
      deleteStudy(client, this.searchId, this.study),
      ...[...this.pendingJobs.keys()].map((id) => this.queue.remove(id)),
    ]);
    await this.queue.close().catch(() => {});
  }

  private async storeStudy(): Promise<void> {
    await storeStudy(await this.queue.getBackend().client, this.searchId, this.study);
  }

  /** Polls, because a missed completion event would block the search indefinitely. */
  private async pollResults(): Promise<void> {
    await this.studyStored;
    const client = await this.queue.getBackend().client;
    let storedAt = Date.now();
    let nextWorkerCheckAt = storedAt + WORKER_CHECK_INTERVAL_MS;
    while (!this.stopReason) {
      const finishedIds = await this.queue.getRanges(['completed', 'failed'], 0, -1);
      await Promise.all(finishedIds.filter((id) => this.pendingJobs.has(id)).map((id) => this.settleJob(id)));
      if (Date.now() > storedAt + STUDY_TTL_MS / 3) {
        storedAt = Date.now();
        await this.storeStudy();
      }
      if (Date.now() > nextWorkerCheckAt && this.pendingJobs.size > 0) {
        const hasNoWorker = (await client.get(HEARTBEAT_KEY)) === null;
        if (hasNoWorker) this.log(`Waiting for a worker. Start one with: barwire worker --queue ${this.address.label}`);
        nextWorkerCheckAt = Date.now() + (hasNoWorker ? 20 : 1) * WORKER_CHECK_INTERVAL_MS;
      }
      await sleep(POLL_INTERVAL_MS);
    }
  }

  private async settleJob(id: string): Promise<void> {
    const job = await this.queue.getJob(id);
    await this.queue.remove(id);
    const pendingJob = this.pendingJobs.get(id);
    this.pendingJobs.delete(id);
    const outcomes = storedOutcomesSchema.safeParse(job?.returnvalue);
    if (outcomes.success) return pendingJob?.resolve(outcomes.data.map(deserializeOutcome));
    const message = job?.failedReason ?? 'A worker returned a result that is not a list of trials.';
    pendingJob?.reject(new InputError(message, { code: 'queue-job-failed' }));
  }

  private stop(reason: Error): void {
    this.stopReason ??= reason;
    for (const { reject } of this.pendingJobs.values()) reject(this.stopReason);
  }
}
