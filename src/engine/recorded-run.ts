import { InputError } from '../common/errors.ts';
import type { Instrument } from '../market/instrument.ts';
import type { JournalReader } from '../persistence/journal-reader.ts';
import { joinSegments, type Segment } from '../persistence/segments.ts';
import type { RunRecord } from '../strategy/run-record.ts';
import type { Strategy } from '../strategy/schema.ts';

export interface RecordedRun extends Segment {
  run: RunRecord;
  strategy: Strategy;
  instrument: Instrument;
}

/** All of a run's committed bars and forecasts. */
export function loadRecordedRun(read: JournalReader, id: number | string): RecordedRun {
  const run = read.getRun(id);
  if (run.mode === 'optimization') {
    throw new InputError(
      `Run ${run.id} is an optimisation pass, which keeps only a summary. Run it as a single test.`,
      { code: 'no-bars' },
    );
  }
  const segment = joinSegments([...read.iterateSegments(run.id)]);
  if (segment.bars.length === 0)
    throw new InputError(`Run ${run.id} has no bars. "barwire log" lists the others.`, { code: 'no-bars' });
  return { ...segment, run, strategy: read.getStrategy(run.id), instrument: read.getInstrument(run) };
}
