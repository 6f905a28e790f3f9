import type { OutageScope } from './reference-model.ts';
import type { Simulation } from './simulation.ts';

/** A coroutine that yields to let half a bar pass. */
export type Steps<Result = void> = AsyncGenerator<void, Result>;

export interface Fault {
  /** Faults that share a resource run one after the other; all others may overlap. */
  resources: ('trade-server' | 'replies' | 'terminal' | 'engine' | 'controls' | 'feed' | 'symbol')[];
  /** It takes real time, and so is scheduled less often. */
  isSlow?: boolean;
  /** Its frequency relative to the other faults; 1 by default. */
  weight?: number;
  /** Returns whether the fault took effect. */
  inject(simulation: Simulation): Steps<boolean>;
}

export async function* waitBars(barCount: number): Steps {
  for (let step = 0; step < 2 * barCount; step++) yield;
}

/** Returns whether `condition` became true within `maxBarCount` bars. */
export async function* waitUntil(condition: () => boolean, maxBarCount = 10): Steps<boolean> {
  for (let step = 0; step < 2 * maxBarCount && !condition(); step++) yield;
  return condition();
}

export function waitForPosition({ model }: Simulation): Steps<boolean> {
  return waitUntil(() => model.positions.size > 0);
}

/** Waits for a trade request, deal or reply fault that matches `fields`. */
export function waitForEvent({ events }: Simulation, fields: object, maxBarCount?: number): Steps<boolean> {
  const start = events.length;
  const isMatch = (event) => Object.entries(fields).every(([name, value]) => event[name] === value);
  return waitUntil(() => events.slice(start).some(isMatch), maxBarCount);
}

/** Suspends the model's deadlines for `scope` until the returned function is called. */
export function beginOutage({ model }: Simulation, name: string, scope: OutageScope): () => void {
  model.outages.set(name, scope);
  model.advanceTo(0);
  return () => void model.outages.delete(name);
}
