import type { JournalReader } from '../persistence/journal-reader.ts';
import { getLearnFromTime } from '../strategy/learn-from.ts';
import { findFirstMatchingIndex, findReplayStartIndex } from '../strategy/memory.ts';
import type { RunRecord } from '../strategy/run-record.ts';
import { getDecisionMemory } from '../strategy/decision-memory.ts';
import type { Strategy } from '../strategy/schema.ts';

/** How many of a run's last bars a replay compares with the record, besides those that a decision reads. */
const COMPARED_BAR_COUNT = 100;

/** Indexes in the run. */
export interface ReplayRange {
  startIndex: number;
  /** The first bar whose replayed forecasts must equal the record. */
  comparedIndex: number;
  /** The number of bars before `learnFrom`. */
  skippedCount: number;
}

/** A run with a bounded memory replays only that memory; any other replays all its bars. */
export function findReplayRange(read: JournalReader, record: RunRecord, strategy: Strategy): ReplayRange {
  const skippedCount = read.countBarsBefore(record.id, getLearnFromTime(strategy));
  const offset = findReplayStartIndex(strategy, record.barCount - skippedCount - COMPARED_BAR_COUNT);
  if (offset === 0) return { startIndex: 0, comparedIndex: 0, skippedCount: 0 };
  const startIndex = skippedCount + offset;
  const comparedIndex = startIndex + findFirstMatchingIndex(strategy) - getDecisionMemory(strategy);
  return { startIndex, comparedIndex, skippedCount };
}
