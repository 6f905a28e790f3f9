import { availableParallelism } from 'node:os';
import { InputError } from '../common/errors.ts';
import type { BarSeries } from '../market/bar-series.ts';
import type { ForecastTable } from '../models/forecast-table.ts';
import type { MapView } from '../models/learner.ts';
import type { ModelJob } from '../models/online-model.ts';
import { ModelThread } from './model-thread.ts';
import { PooledModel } from './pooled-model.ts';

export interface NamedMap {
  name: string;
  map: MapView;
}

interface ThreadAssignment {
  model: PooledModel;
  thread: ModelThread;
}

/** A fixed set of threads for the built-in models of all runs, and one more thread for each plugin model. */
export class ModelPool {
  isClosed = false;
  private readonly sharedThreads: ModelThread[];
  private readonly pluginThreads = new Set<ModelThread>();
  private readonly stepTimeoutMs: number;
  private lastId = 0;

  /** By default one core is left to the socket thread and the terminal. */
  constructor(stepTimeoutMs: number, size: number = Math.min(8, Math.max(2, availableParallelism() - 1))) {
    this.stepTimeoutMs = stepTimeoutMs;
    this.sharedThreads = Array.from({ length: size }, () => new ModelThread(stepTimeoutMs));
  }

  /**
   * Builds one run's models, spread over the least loaded threads. One that cannot be built is an error, unless
   * `mayFail`: it then answers as a failed model.
   */
  async open(jobs: ModelJob[], isLive: boolean, mayFail = false): Promise<ModelGroup> {
    if (this.isClosed) throw new Error('The engine is stopping.');
    const threads = this.sharedThreads.toSorted((a, b) => a.modelCount - b.modelCount);
    let builtInCount = 0;
    const assignments = jobs.map((job) => ({
      model: new PooledModel(++this.lastId, job, isLive),
      thread: job.settings.type === 'plugin' ? this.startPluginThread() : threads[builtInCount++ % threads.length],
    }));
    await Promise.all(assignments.map(({ model, thread }) => thread.open(model)));
    const group = new ModelGroup(assignments, (thread) => this.pluginThreads.delete(thread) && void thread.close());
    const [failure] = group.failures;
    if (failure === undefined || (mayFail && !this.isClosed)) return group;
    group.close();
    throw this.isClosed ? new Error(failure) : new InputError(failure, { code: 'model-start-failed' });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sharedThreads, ...this.pluginThreads].map((thread) => thread.close()));
  }

  /** A plugin that hangs or crashes takes its thread with it, so it shares that thread with no other model. */
  private startPluginThread(): ModelThread {
    const thread = new ModelThread(this.stepTimeoutMs);
    this.pluginThreads.add(thread);
    return thread;
  }
}

/** The models of one run. */
export class ModelGroup {
  private readonly assignments: ThreadAssignment[];
  private readonly releaseThread: (thread: ModelThread) => void;

  constructor(assignments: ThreadAssignment[], releaseThread: (thread: ModelThread) => void) {
    this.releaseThread = releaseThread;
    this.assignments = assignments;
  }

  /** How many bars it takes until every model is ready. */
  get warmup(): number {
    return Math.max(...this.assignments.map(({ model }) => model.warmup));
  }

  /** Of the models that are failed now. */
  get failures(): string[] {
    return this.assignments.flatMap(
      ({ model: { failure, generationFailure } }) =>
        failure ?? (generationFailure?.isFailed ? generationFailure.failure : []),
    );
  }

  /** The latest failure of each model, even if it has recovered. */
  get latestFailures(): string[] {
    return this.assignments.flatMap(({ model }) => model.failure ?? model.generationFailure?.failure ?? []);
  }

  /** The next `forecast` must get its bars without the first `count`. False while a model is learning them again. */
  dropOldestBars(count: number): boolean {
    if (this.assignments.some(({ model }) => model.backlog > 0)) return false;
    for (const { model } of this.assignments) model.dropOldestBars(count);
    return true;
  }

  /**
   * Each model's forecasts for the bars, at least one, that `bars` adds to those of the last call. `bars` must stay
   * as it is, and one call must end before the next.
   */
  forecast(bars: BarSeries): Promise<ForecastTable[]> {
    return Promise.all(this.assignments.map(({ model, thread }) => thread.forecast(model, bars)));
  }

  async maps(): Promise<NamedMap[]> {
    const views = this.assignments.map(async ({ model, thread }) => ({
      name: model.job.name,
      map: await thread.queryModel<MapView>(model, 'map'),
    }));
    return (await Promise.all(views)).filter((view): view is NamedMap => view.map !== undefined);
  }

  close(): void {
    for (const { model, thread } of this.assignments) {
      thread.dropModel(model, { failure: 'The run has ended.' });
      this.releaseThread(thread);
    }
  }
}
