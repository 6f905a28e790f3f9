import type { Bar } from '../market/bar.ts';

export const APPLIED_PRICES = ['close', 'open', 'high', 'low', 'median', 'typical', 'weighted'] as const;
export type AppliedPrice = (typeof APPLIED_PRICES)[number];

export const APPLIED_VOLUMES = ['tick', 'real'] as const;
export type AppliedVolume = (typeof APPLIED_VOLUMES)[number];

export function getAppliedPrice(bar: Bar, price: AppliedPrice): number {
  return price === 'close' ? bar.close : getNonClosePrice(bar, price);
}

function getNonClosePrice(bar: Bar, price: Exclude<AppliedPrice, 'close'>): number {
  switch (price) {
    case 'median':
      return (bar.high + bar.low) / 2;
    case 'typical':
      return (bar.high + bar.low + bar.close) / 3;
    case 'weighted':
      return (bar.high + bar.low + 2 * bar.close) / 4;
    default:
      return bar[price];
  }
}

export function getAppliedVolume(bar: Bar, volume: AppliedVolume): number {
  return volume === 'tick' ? bar.tickVolume : bar.realVolume;
}
