/** Seeded random numbers (sfc32), the same on every platform. */
export class Random {
  private readonly state: Int32Array;

  constructor(seed: number) {
    this.state = Int32Array.of(0x9e3779b9, Math.floor(seed / 0x1_0000_0000), seed, 1);
    // Discards the first outputs, which are correlated for adjacent seeds.
    for (let round = 0; round < 16; round++) this.next();
  }

  /** Uniform in [0, 1). */
  next(): number {
    const state = this.state;
    const result = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return (result >>> 0) / 0x1_0000_0000;
  }

  /** An integer from 0 to `count` - 1. */
  integer(count: number): number {
    return Math.floor(this.next() * count);
  }

  /** Standard normal, by the polar method: it needs no sine, whose bits differ between Node versions. */
  normal(): number {
    for (;;) {
      const x = 2 * this.next() - 1;
      const y = 2 * this.next() - 1;
      const square = x * x + y * y;
      if (square > 0 && square < 1) return x * Math.sqrt((-2 * Math.log(square)) / square);
    }
  }

  /** The numbers from 0 to `count` - 1 in random order. */
  permutation(count: number): Int32Array {
    const order = new Int32Array(count);
    for (let index = 0; index < count; index++) {
      const other = this.integer(index + 1);
      order[index] = order[other];
      order[other] = index;
    }
    return order;
  }
}
