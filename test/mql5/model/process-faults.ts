import { PERIOD, REASON, createSettingCommands } from '../harness/terminal.ts';
import { beginOutage, waitBars, waitForEvent, waitForPosition, waitUntil, type Fault, type Steps } from './fault.ts';
import type { Simulation } from './simulation.ts';

/** Stops the engine for the duration of `steps`, and checks the position that it displays before the EA is back. */
export async function* restartEngine(simulation: Simulation, signal: 'SIGKILL' | 'SIGTERM', steps?: Steps): Steps {
  const endOutage = beginOutage(simulation, 'engine', 'engine');
  await simulation.engine.stop(signal);
  if (steps) yield* steps;
  await simulation.engine.start();
  endOutage();
  await simulation.checkDisplay();
}

async function attachChart(simulation: Simulation, chart: number): Promise<void> {
  await simulation.runCommands(['attach', chart]);
  simulation.model.recordAttach(chart);
}

/** The terminal shows no positions and no deals for the first 20 seconds. */
async function* restartTerminal(simulation: Simulation, command: 'restart' | 'crash', barCount: number): Steps {
  const endOutage = beginOutage(simulation, 'terminal', 'broker');
  await simulation.runCommands([command]);
  await simulation.checkDisplay();
  yield* waitBars(barCount);
  // The delay counts from the last restart.
  await simulation.runCommands(...createSettingCommands({ accountLoadDelay: 20 }), [command]);
  await attachChart(simulation, 0);
  // A tick before the next bar, so that the EA sees that bar start.
  await simulation.runCommands(['move', 0]);
  endOutage();
}

function createReplyFault(text: string): Fault {
  return {
    resources: ['replies'],
    async *inject(simulation) {
      const type = simulation.pickRandom(['signal', 'signal', 'ack', 'any']);
      await simulation.runCommands(['reply', text, type, simulation.pickRandom([40, 3000, 45_000])]);
      const hasFired = yield* waitForEvent(simulation, { kind: 'fault', text });
      await simulation.runCommands(['reply', 'none', '', 0]);
      return hasFired;
    },
  };
}

export const PROCESS_FAULTS: Record<string, Fault> = {
  'reply lost': createReplyFault('lose'),
  'reply late': createReplyFault('late'),
  'reply repeated': createReplyFault('repeat'),
  'reply split': createReplyFault('split'),
  'connection cut': createReplyFault('cut'),

  'EA reloaded': {
    resources: ['terminal'],
    async *inject(simulation) {
      const endOutage = beginOutage(simulation, 'EA', 'broker');
      await simulation.runCommands(['detach', 0, REASON.recompile]);
      await attachChart(simulation, 0);
      yield;
      endOutage();
      return true;
    },
  },

  'chart timeframe changed': {
    resources: ['terminal'],
    async *inject(simulation) {
      const period = simulation.pickRandom([PERIOD.M5, PERIOD.H1]);
      await simulation.runCommands(['reinitialise', 0, 'EURUSD', period, REASON.chartChange]);
      yield;
      await simulation.runCommands(['reinitialise', 0, 'EURUSD', PERIOD.M1, REASON.chartChange]);
      return true;
    },
  },

  'terminal restarted': {
    resources: ['terminal', 'replies', 'engine'],
    async *inject(simulation) {
      yield* waitUntil(() => simulation.model.isConnected);
      yield* restartTerminal(simulation, 'restart', simulation.pickRandom([0, 0.5, 2]));
      return true;
    },
  },

  'terminal restarted with a position, just before a bar': {
    resources: ['terminal', 'replies', 'engine'],
    async *inject(simulation) {
      const { model } = simulation;
      if (!(yield* waitUntil(() => model.isConnected && model.positions.size > 0 && simulation.isAtBarEnd, 20)))
        return false;
      yield* restartTerminal(simulation, 'restart', 0);
      return true;
    },
  },

  'engine restarted': {
    resources: ['engine'],
    isSlow: true,
    async *inject(simulation) {
      yield* waitForPosition(simulation);
      const signal = simulation.pickRandom(['SIGKILL', 'SIGTERM'] as const);
      yield* restartEngine(simulation, signal, waitBars(simulation.pickRandom([0, 0.5, 4])));
      return true;
    },
  },

  'history shorter than the outage': {
    resources: ['engine', 'feed'],
    isSlow: true,
    async *inject(simulation) {
      yield* restartEngine(simulation, 'SIGKILL', waitBars(12));
      await simulation.runCommands(['forget-bars', 4]);
      return true;
    },
  },

  'power cut': {
    resources: ['terminal', 'engine'],
    isSlow: true,
    async *inject(simulation) {
      yield* restartEngine(simulation, 'SIGKILL', restartTerminal(simulation, 'crash', simulation.pickRandom([0, 2])));
      return true;
    },
  },

  'second chart with the same magic number': {
    resources: ['terminal', 'engine', 'controls'],
    isSlow: true,
    async *inject(simulation) {
      simulation.hasSecondChart = true;
      await attachChart(simulation, 1);
      yield* restartEngine(simulation, 'SIGKILL', waitBars(2));
      yield* waitBars(6);
      const endOutage = beginOutage(simulation, 'second chart', 'broker');
      await simulation.runCommands(['detach', 1, REASON.remove]);
      simulation.hasSecondChart = false;
      yield* waitBars(1);
      endOutage();
      return true;
    },
  },
};
