/** The tester's three drawdowns. `maximal` and `relative` can be different drawdowns. */
export interface Drawdowns {
  /** How far it fell below the deposit. */
  absolute: number;
  /** The largest drawdown in money, and its size in percent. */
  maximal: number;
  maximalPercent: number;
  /** The largest drawdown in percent, and its size in money. */
  relativePercent: number;
  relative: number;
}

export class DrawdownTracker {
  peak: number;
  /** The lowest value since the peak. */
  private trough: number;
  private readonly deposit: number;
  private readonly worst: Drawdowns = { absolute: 0, maximal: 0, maximalPercent: 0, relativePercent: 0, relative: 0 };

  constructor(deposit: number) {
    this.deposit = this.peak = this.trough = deposit;
  }

  update(value: number): void {
    if (value < this.trough) this.trough = value;
    else if (value > this.peak) {
      this.recordDrawdown();
      this.peak = this.trough = value;
    }
  }

  getDrawdowns(): Drawdowns {
    this.recordDrawdown();
    return this.worst;
  }

  private recordDrawdown(): void {
    const { worst } = this;
    const drawdown = this.peak - this.trough;
    const percent = (100 * drawdown) / this.peak;
    worst.absolute = Math.max(worst.absolute, this.deposit - this.trough);
    if (drawdown > worst.maximal) {
      worst.maximal = drawdown;
      worst.maximalPercent = percent;
    }
    if (percent > worst.relativePercent) {
      worst.relativePercent = percent;
      worst.relative = drawdown;
    }
  }
}
