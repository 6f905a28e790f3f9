import { createEmptyWatermarks, LossLimits } from '../../portfolio/loss-limits.ts';
import type { Strategy } from '../../strategy/schema.ts';

export interface AccountBreach {
  reason: 'drawdown' | 'equity-floor';
  /** Into the equity curve. */
  index: number;
}

/** The bars in [`start`, `end`) of an equity curve, and the limits in force on them. */
export interface LimitedWindow {
  start: number;
  end: number;
  limits: Strategy['limits'];
}

/** The first bar close at which one account, not reset between `windows`, reaches a limit that halts trading for good. */
export function findAccountBreach(
  equity: Float64Array,
  deposit: number,
  windows: readonly LimitedWindow[],
): AccountBreach | undefined {
  const watermarks = { ...createEmptyWatermarks(), peak: deposit };
  for (const { start, end, limits } of windows) {
    const lossLimits = new LossLimits({ ...limits, dailyLoss: 'none' });
    if (!lossLimits.isEnabled) continue;
    for (let index = start; index < end; index++) {
      watermarks.peak = Math.max(watermarks.peak, equity[index]);
      const reason = lossLimits.findBreach(watermarks, equity[index]);
      if (reason === 'drawdown' || reason === 'equity-floor') return { reason, index };
    }
  }
  return undefined;
}
