import type { Bar } from '../../../src/market/bar.ts';
import { createSettingCommands } from '../harness/terminal.ts';
import { beginOutage, waitBars, waitForEvent, waitUntil, type Fault } from './fault.ts';
import { HOUR_SECONDS, type Simulation } from './simulation.ts';

/** More than the ATR's period. */
const FLAT_BAR_COUNT = 18;

async function editBar(simulation: Simulation, index: number, fields: Partial<Bar>): Promise<void> {
  const { time, open, high, low, close } = Object.assign(simulation.bars[index], fields);
  await simulation.runCommands(['edit-bar', index, time, open, high, low, close]);
}

/** Multiplies prices of one bar in the terminal's history. The broker's quotes are unaffected. */
function createCorruptBar(fields: ('open' | 'high' | 'low' | 'close')[], factor: number): Fault {
  return {
    resources: ['feed'],
    async *inject(simulation) {
      if (!(yield* waitUntil(() => simulation.isAtBarEnd && simulation.model.isConnected))) return false;
      const { barIndex, bars, model } = simulation;
      model.invalidBarTimes.add(bars[barIndex].time);
      await editBar(
        simulation,
        barIndex,
        Object.fromEntries(fields.map((name) => [name, factor * bars[barIndex][name]])),
      );
      yield* waitBars(2);
      return true;
    },
  };
}

export const FEED_FAULTS: Record<string, Fault> = {
  'bar times 100': createCorruptBar(['open', 'high', 'low', 'close'], 100),
  'high times 100': createCorruptBar(['high'], 100),
  'low of 0': createCorruptBar(['low'], 0),

  'flat prices': {
    resources: ['feed'],
    async *inject(simulation) {
      const { close } = simulation.bars[simulation.barIndex];
      for (let offset = 1; offset <= FLAT_BAR_COUNT; offset++)
        await editBar(simulation, simulation.barIndex + offset, { open: close, high: close, low: close, close });
      yield* waitBars(FLAT_BAR_COUNT + 1);
      return true;
    },
  },

  'wrong tick value': {
    resources: ['symbol'],
    async *inject(simulation) {
      await simulation.runCommands(...createSettingCommands({ tickValue: simulation.pickRandom([0.01, 0.1, 0.5]) }));
      const hasFired = yield* waitForEvent(simulation, { job: 'open' });
      await simulation.runCommands(...createSettingCommands({ tickValue: 0 }));
      return hasFired;
    },
  },

  // The broker's clock is an hour fast for two bars. It then corrects the clock and the history.
  'bars dated ahead': {
    resources: ['feed', 'terminal'],
    isSlow: true,
    async *inject(simulation) {
      const { bars, clockShifts } = simulation;
      const isClockStable = () => [1, 2, 3].every((offset) => !clockShifts.has(simulation.barIndex + offset));
      if (!(yield* waitUntil(() => simulation.isAtBarEnd && isClockStable()))) return false;
      const indexes = [simulation.barIndex + 1, simulation.barIndex + 2];
      clockShifts.set(indexes[0], HOUR_SECONDS).set(indexes[1] + 1, -HOUR_SECONDS);
      for (const index of indexes) await editBar(simulation, index, { time: bars[index].time + HOUR_SECONDS });
      yield* waitBars(2);
      const endOutage = beginOutage(simulation, 'clock correction', 'engine');
      for (const index of indexes) await editBar(simulation, index, { time: bars[index].time - HOUR_SECONDS });
      yield* waitBars(1);
      endOutage();
      return true;
    },
  },
};
