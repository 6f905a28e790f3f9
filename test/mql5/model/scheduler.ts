import { BROKER_FAULTS } from './broker-faults.ts';
import { CONTROL_FAULTS } from './control-faults.ts';
import type { Fault, Steps } from './fault.ts';
import { FEED_FAULTS } from './feed-faults.ts';
import { PROCESS_FAULTS } from './process-faults.ts';
import type { Simulation } from './simulation.ts';
import { STORAGE_FAULTS } from './storage-faults.ts';

export const FAULTS: Record<string, Fault> = {
  ...BROKER_FAULTS,
  ...PROCESS_FAULTS,
  ...CONTROL_FAULTS,
  ...STORAGE_FAULTS,
  ...FEED_FAULTS,
};

/** A cycle has every slow fault once. The other faults repeat, twice as often in each cycle up to the maximum. */
const MIN_REPEAT_COUNT = 2;
const MAX_REPEAT_COUNT = 16;
const MAX_BURST_SIZE = 4;
/** No burst starts in the last bars, so that every fault ends and every deadline passes. */
const DRAIN_BAR_COUNT = 120;

/** Fault names in shuffled cycles, which reach every fault sooner than independent draws do. */
function* generateFaultNames({ random }: Simulation, faultNames: string[]): Generator<string, never> {
  for (let repeatCount = MIN_REPEAT_COUNT; ; repeatCount = Math.min(2 * repeatCount, MAX_REPEAT_COUNT)) {
    const names = faultNames.flatMap((name) => {
      const { isSlow, weight = 1 } = FAULTS[name];
      return Array<string>(isSlow ? 1 : weight * repeatCount).fill(name);
    });
    for (const index of random.permutation(names.length)) yield names[index];
  }
}

/** Plays all bars, with bursts of overlapping faults. Returns how many times each fault took effect. */
export async function injectFaults(simulation: Simulation, faultNames: string[]): Promise<Map<string, number>> {
  const { random } = simulation;
  const names = generateFaultNames(simulation, faultNames);
  const firedCounts = new Map<string, number>();
  const active = new Map<Steps<boolean>, string>();
  const queue: string[] = [];
  let idleStepCount = 10;

  const canStart = (name: string) =>
    !active.values().some((other) => FAULTS[other].resources.some((each) => FAULTS[name].resources.includes(each)));

  while (simulation.remainingBarCount > 0) {
    const isIdle = active.size === 0 && queue.length === 0;
    if (isIdle && simulation.remainingBarCount > DRAIN_BAR_COUNT && idleStepCount-- === 0) {
      for (let count = 1 + random.integer(MAX_BURST_SIZE); count > 0; count--) queue.push(names.next().value);
      idleStepCount = 4 + random.integer(16);
    }
    for (const name of queue.splice(0)) {
      if (!canStart(name) || random.integer(2)) queue.push(name);
      else {
        simulation.log(`start of: ${name}`);
        active.set(FAULTS[name].inject(simulation), name);
      }
    }
    for (const [steps, name] of active) {
      const { done, value: hasFired } = await steps.next();
      if (!done) continue;
      active.delete(steps);
      if (hasFired) firedCounts.set(name, (firedCounts.get(name) ?? 0) + 1);
    }
    await simulation.advance();
  }
  return firedCounts;
}
