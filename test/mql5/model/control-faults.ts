import { createSettingCommands } from '../harness/terminal.ts';
import { waitBars, waitForPosition, waitUntil, type Fault, type Steps } from './fault.ts';
import { SPREAD_POINTS } from './reference-model.ts';
import { MAX_SPREAD_POINTS, type Simulation } from './simulation.ts';

type Control = 'pause' | 'close' | 'resume';

/** Posts a dashboard control for the newest run, or for all runs, as soon as the engine is running. */
export async function* postControl(simulation: Simulation, control: Control, target?: 'all'): Steps {
  const { engine } = simulation;
  yield* waitUntil(() => engine.isRunning && simulation.hasRun, Infinity);
  const path = `/api/runs/${target ?? (await engine.getRuns())[0]?.id ?? 'all'}/${control}`;
  const { ok, body } = await engine.request('POST', path);
  simulation.log(`POST ${path}: ${JSON.stringify(body)}`);
  if (ok) return simulation.model.recordControl(control);
  if (control !== 'resume') return simulation.reportViolation(control, `POST ${path} failed: ${body.error}`);
  // It is safe to refuse a resume that cannot be recorded.
  simulation.model.recordControl(control);
  yield;
  yield* postControl(simulation, control, target);
}

export async function* resumeLater(simulation: Simulation): Steps {
  yield* waitBars(simulation.pickRandom([3, 4, 12]));
  yield* postControl(simulation, 'resume', simulation.pickRandom(['all', undefined] as const));
}

/** Posts `controls` in order, without delay, while a position is open. */
function createControlSequence(...controls: [Control, 'all'?][]): Fault {
  return {
    resources: ['controls'],
    async *inject(simulation) {
      const hasPosition = yield* waitForPosition(simulation);
      for (const [control, target] of controls) yield* postControl(simulation, control, target);
      yield* resumeLater(simulation);
      return hasPosition;
    },
  };
}

/** Pauses while an entry is waiting for the spread, then cuts the connection and narrows the spread. */
const pauseWithPendingEntry: Fault = {
  resources: ['controls', 'replies', 'symbol'],
  async *inject(simulation) {
    const { model } = simulation;
    await simulation.runCommands(...createSettingCommands({ spread: MAX_SPREAD_POINTS + 5 }));
    const isEntryPending = yield* waitUntil(() => !simulation.isAtBarEnd && model.hasUnsentEntry, 15);
    yield* postControl(simulation, 'pause');
    await simulation.runCommands(['reply', 'cut', 'any', 0], ['wait', 10]);
    await simulation.runCommands(...createSettingCommands({ spread: SPREAD_POINTS }), ['reply', 'none', '', 0]);
    yield* resumeLater(simulation);
    return isEntryPending;
  },
};

/** The signal is recorded and its reply is lost, so the EA repeats the bar after the pause. */
const pauseWithLostSignal: Fault = {
  resources: ['controls', 'replies'],
  async *inject(simulation) {
    yield* waitUntil(() => simulation.isAtBarEnd && simulation.model.isConnected && simulation.model.netLots === 0);
    await simulation.runCommands(['reply', 'lose', 'signal', 0]);
    yield;
    const isReplyLost = simulation.events.at(-1)?.kind === 'fault';
    await simulation.runCommands(['reply', 'none', '', 0]);
    yield* postControl(simulation, 'pause');
    yield* resumeLater(simulation);
    return isReplyLost;
  },
};

export const CONTROL_FAULTS: Record<string, Fault> = {
  pause: createControlSequence(['pause']),
  'pause twice': createControlSequence(['pause'], ['pause']),
  'pause all': createControlSequence(['pause', 'all']),
  'close and pause': createControlSequence(['close']),
  'close and pause all': createControlSequence(['close', 'all']),
  'close and pause, then pause all': createControlSequence(['close'], ['pause', 'all']),
  'pause with an entry waiting for the spread': pauseWithPendingEntry,
  'pause with a lost signal': pauseWithLostSignal,
};
