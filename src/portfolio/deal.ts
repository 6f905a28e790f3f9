/** An unsigned 64-bit integer: a number if it is a safe integer, otherwise its decimal digits. */
export type BrokerId = number | string;

/** An order's outcome as the terminal reports it. A refused order has ticket 0. */
export interface Deal {
  ticket: BrokerId;
  positionId: BrokerId;
  time: number;
  /** The bar whose signal led to it, or 0. */
  barTime: number;
  side: 'buy' | 'sell';
  entry: 'in' | 'out';
  lots: number;
  requestedPrice: number;
  price: number;
  profit: number;
  commission: number;
  swap: number;
  cause: string;
  retcode: number;
}

/** Removes the floating-point error from a sum of volumes. */
export function roundLots(lots: number): number {
  return Math.round(lots * 1e8) / 1e8 + 0;
}
