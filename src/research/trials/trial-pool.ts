import { Piscina } from 'piscina';
import { InputError, getErrorMessage } from '../../common/errors.ts';
import { getPackagePath } from '../../io/package-files.ts';
import type { Task, TaskReply } from './trial.worker.ts';

/** The threads that train models and run backtests. A thread that exits is replaced. */
export class TrialPool {
  readonly size: number;

  private readonly threads: Piscina<Task, TaskReply>;
  private closeReason?: Error;

  constructor(size: number) {
    this.size = size;
    this.threads = new Piscina({
      filename: getPackagePath('dist', 'trial.worker.js'),
      minThreads: size,
      maxThreads: size,
      recordTiming: false,
    });
  }

  async run<Result>(task: Task): Promise<Result> {
    if (this.closeReason) throw this.closeReason;
    const reply = await this.threads.run(task).catch((error: unknown) => {
      throw this.closeReason ?? new Error(`A worker thread failed: ${getErrorMessage(error)}`, { cause: error });
    });
    if ('result' in reply) return reply.result as Result;
    throw new InputError(reply.message, { code: reply.code });
  }

  /** Terminates the threads. Unfinished tasks reject with `reason`. */
  async close(reason = new Error('The worker threads were closed.')): Promise<void> {
    this.closeReason ??= reason;
    await this.threads.destroy();
  }
}
