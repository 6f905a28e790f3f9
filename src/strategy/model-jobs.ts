import { TIMEFRAME_SECONDS } from '../market/timeframe.ts';
import type { ModelJob } from '../models/online-model.ts';
import { RULES_VERSION } from '../portfolio/account.ts';
import type { Strategy } from './schema.ts';

export type { ModelJob };

/** One job a model. Trading settings and voting weights do not affect them, so a sweep over those trains once. */
export function modelJobs({ models, seed, pretrained }: Strategy, rulesVersion = RULES_VERSION): ModelJob[] {
  return Object.entries(models).map(([name, settings]) => {
    const job: ModelJob = { name, seed: deriveModelSeed(seed, name), settings: { ...settings, weight: 1 } };
    if (rulesVersion === 1) job.isUnfiltered = true;
    if (pretrained !== 'none' && pretrained.weights) {
      const { lastBarTime, timeframe, models: saved } = pretrained.weights;
      // To the end of that bar, or weights from a daily file would give look-ahead into the hours of its last day.
      const seenUntil = lastBarTime + TIMEFRAME_SECONDS[timeframe] - 1;
      job.pretrained = { saved: saved[name], seenUntil, frozen: pretrained.frozen };
    }
    return job;
  });
}

/** The name is hashed in, so that two models of one type start differently. */
function deriveModelSeed(seed: number, name: string): number {
  let hash = seed;
  for (let index = 0; index < name.length; index++) hash = (Math.imul(hash, 31) + name.charCodeAt(index)) >>> 0;
  return hash;
}
