import { createSettingCommands, type Settings } from '../harness/terminal.ts';
import { beginOutage, waitBars, waitForEvent, waitForPosition, type Fault } from './fault.ts';

const LATE_FILL_DELAYS = [3, 20, 45, 100, 300, 590];

/** A return code, and the seconds after which the order is executed regardless; -1 for never. */
const REJECTIONS = [10004, 10006, 10013, 10014, 10015, 10016, 10018, 10019, 10020, 10021, 10024, 10027, 10029, 10030];
export const SERVER_RESPONSES = [
  ...[...REJECTIONS, 10044, 10012, 10023, 10028, 10031, 10036].map((retcode) => [retcode, -1]),
  [10008, 8],
  [10009, 3],
  [10010, 0],
  [10011, 5],
  [10012, 0],
  [10039, 10],
];

function createLateFill(retcode: number, job: 'open' | 'close'): Fault {
  return {
    resources: ['trade-server'],
    async *inject(simulation) {
      await simulation.runCommands(['answer', retcode, simulation.pickRandom(LATE_FILL_DELAYS), job]);
      const hasFired = yield* waitForEvent(simulation, { job, retcode });
      await simulation.runCommands(['answer', 0, 0]);
      return hasFired;
    },
  };
}

/** Applies `settings` until an entry has been filled. */
function createServerMode(settings: Settings, defaults: Settings): Fault {
  return {
    resources: ['trade-server'],
    async *inject(simulation) {
      await simulation.runCommands(...createSettingCommands(settings));
      const hasFired = yield* waitForEvent(simulation, { entry: 'in' });
      await simulation.runCommands(...createSettingCommands(defaults));
      return hasFired;
    },
  };
}

export const BROKER_FAULTS: Record<string, Fault> = {
  'late entry fill, 10012': createLateFill(10012, 'open'),
  'late entry fill, 10028': createLateFill(10028, 'open'),
  'late entry fill, 10031': createLateFill(10031, 'open'),
  'late close fill, 10012': createLateFill(10012, 'close'),
  'late close fill, 10028': createLateFill(10028, 'close'),
  'late close fill, 10031': createLateFill(10031, 'close'),
  'stops dropped': createServerMode({ dropsStops: true, slippage: 3 }, { dropsStops: false, slippage: 0 }),
  'stops refused': createServerMode({ refusesStops: true }, { refusesStops: false }),
  'fill in two tickets': createServerMode(
    { ticketsPerFill: 2, dropsStops: true, volumeStep: 0.02 },
    { ticketsPerFill: 1, dropsStops: false, volumeStep: 0.01 },
  ),

  'other return codes': {
    resources: ['trade-server'],
    weight: 7,
    async *inject(simulation) {
      const isSeen = ([retcode]: number[]) => Number(simulation.retcodes.has(retcode));
      const responses = [...simulation.random.permutation(SERVER_RESPONSES.length)]
        .map((index) => SERVER_RESPONSES[index])
        .toSorted((first, second) => isSeen(first) - isSeen(second))
        .slice(0, 3);
      await simulation.runCommands(...responses.map((response) => ['answer', ...response] as const));
      const hasFired = yield* waitForEvent(simulation, { retcode: responses[2][0] });
      await simulation.runCommands(['answer', 0, 0]);
      return hasFired;
    },
  },

  'stop deleted': {
    resources: [],
    async *inject(simulation) {
      if (!(yield* waitForPosition(simulation))) return false;
      await simulation.runCommands(['delete-stop', simulation.model.positions.size - 1]);
      return true;
    },
  },

  'stop-out': {
    resources: [],
    async *inject(simulation) {
      if (!(yield* waitForPosition(simulation))) return false;
      await simulation.runCommands(['stop-out']);
      return true;
    },
  },

  'broker disconnected': {
    resources: ['terminal'],
    async *inject(simulation) {
      const endOutage = beginOutage(simulation, 'broker connection', 'broker');
      await simulation.runCommands(...createSettingCommands({ connected: false }));
      yield* waitBars(simulation.pickRandom([0.5, 1, 3]));
      await simulation.runCommands(...createSettingCommands({ connected: true }));
      endOutage();
      return true;
    },
  },
};
