import type { JournalReader, TimeRange } from '../persistence/journal-reader.ts';
import { describeDeal, describeSignal } from './run-log.ts';

export interface TimelineEntry {
  /** A deal's own time, or that of the bar which a signal or an event belongs to. */
  time: number;
  kind: string;
  text: string;
}

/** A run's signals, deals and events as text, in chronological order. */
export class Timeline {
  private readonly read: JournalReader;
  private readonly runId: number;
  private readonly range: TimeRange;
  private readonly seenKeys = new Set<string>();
  private nextSignalTime: number;

  constructor(read: JournalReader, runId: number, range: TimeRange) {
    this.read = read;
    this.runId = runId;
    this.range = range;
    this.nextSignalTime = range.from ?? 0;
  }

  /** The entries that no earlier call has yielded. */
  *readNewEntries(): Generator<TimelineEntry> {
    const events = this.takeUnseen(this.read.listEvents(this.runId, this.range));
    const deals = this.takeUnseen(this.read.listDeals(this.runId, this.range));
    let [eventIndex, dealIndex] = [0, 0];
    function* takeDealsBefore(time: number): Generator<TimelineEntry> {
      for (; deals[dealIndex]?.time < time; dealIndex++) {
        yield { time: deals[dealIndex].time, kind: 'deal', text: describeDeal(deals[dealIndex]) };
      }
    }
    // A signal is decided as the next bar opens, so it follows the deals inside its own bar.
    function* takeEntriesBefore(barTime: number, nextTime: number): Generator<TimelineEntry> {
      for (; events[eventIndex]?.barTime < barTime; eventIndex++) {
        const { barTime: time, kind, text } = events[eventIndex];
        yield* takeDealsBefore(time + 1);
        yield { time, kind, text };
      }
      yield* takeDealsBefore(nextTime);
    }

    for (const { signal, nextTime } of this.read.iterateDecisions(this.runId, {
      ...this.range,
      from: this.nextSignalTime,
    })) {
      yield* takeEntriesBefore(signal.barTime, nextTime);
      yield { time: signal.barTime, kind: 'signal', text: describeSignal(signal) };
      this.nextSignalTime = signal.barTime + 1;
    }
    yield* takeEntriesBefore(Infinity, Infinity);
  }

  private takeUnseen<Item>(items: Item[]): Item[] {
    const unseen = items.filter((item) => !this.seenKeys.has(JSON.stringify(item)));
    for (const item of unseen) this.seenKeys.add(JSON.stringify(item));
    return unseen;
  }
}
