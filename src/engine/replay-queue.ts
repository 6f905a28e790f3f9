import { setTimeout as sleep } from 'node:timers/promises';

/** A replay that takes longer goes on beside the next, so that one slow run cannot hold up the others. */
const MAX_EXCLUSIVE_MS = 3000;
/** A replay mostly waits for its slowest model, so a second one uses the other thread. */
const MAX_CONCURRENT_REPLAYS = 2;

/** Runs urgent replays first and one by one, then the others in pairs. All at once, every run would wait for the last. */
export class ReplayQueue {
  private readonly urgentStarts: (() => void)[] = [];
  private readonly otherStarts: (() => void)[] = [];
  private activeCount = 0;

  async run<Result>(isUrgent: boolean, replay: () => Promise<Result>): Promise<Result> {
    if (this.activeCount === 0) this.activeCount++;
    else await new Promise<void>((start) => (isUrgent ? this.urgentStarts : this.otherStarts).push(start));
    const result = Promise.try(replay);
    const timeout = sleep(MAX_EXCLUSIVE_MS, undefined, { ref: false });
    void Promise.race([Promise.allSettled([result]), timeout]).then(() => this.startNext());
    return result;
  }

  private startNext(): void {
    this.activeCount--;
    const starts =
      this.urgentStarts.length > 0
        ? this.urgentStarts.splice(0, 1)
        : this.otherStarts.splice(0, MAX_CONCURRENT_REPLAYS - this.activeCount);
    this.activeCount += starts.length;
    for (const start of starts) start();
  }
}
