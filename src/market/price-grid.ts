import type { SymbolSpec } from './symbol-spec.ts';

/**
 * `Math.round`, several times faster in a hot loop, where V8 would convert its result to an integer and back.
 * Doubles near 1.5 * 2^52 have no fraction, so adding that rounds. The 1e-7 bias rounds halves up, not to even.
 */
export function roundToInteger(value: number): number {
  return value + 1e-7 + 6755399441055744 - 6755399441055744;
}

/** A symbol's prices as integer numbers of points, in which sums and comparisons are exact. */
export class PriceGrid {
  /** Points in a price of 1. */
  readonly scale: number;
  /** Points in a tick. */
  readonly tick: number;

  constructor({ point, tickSize }: Pick<SymbolSpec, 'point' | 'tickSize'>) {
    // 1 / 0.00001 is not quite 100000, and dividing by the exact scale gives back the price as it was written.
    this.scale = Number((1 / point).toPrecision(12));
    this.tick = Math.max(1, roundToInteger(tickSize * this.scale));
  }

  toPoints(value: number): number {
    return roundToInteger(value * this.scale);
  }

  toPrice(pointCount: number): number {
    return pointCount / this.scale;
  }

  roundToTick(pointCount: number): number {
    return roundToInteger(this.toTicks(pointCount)) * this.tick;
  }

  ceilToTick(pointCount: number): number {
    return Math.ceil(this.toTicks(pointCount)) * this.tick;
  }

  floorToTick(pointCount: number): number {
    return Math.floor(this.toTicks(pointCount)) * this.tick;
  }

  /** A tick is nearly always one point, and a division is slow. */
  private toTicks(pointCount: number): number {
    return this.tick === 1 ? pointCount : pointCount / this.tick;
  }
}
