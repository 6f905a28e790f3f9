import { roundToInteger } from '../market/price-grid.ts';
import { computeNormalCdf } from '../math/normal-cdf.ts';

/** How many of the latest forecasts are tested. An edge that has ended is out of the record after this many bars. */
const SKILL_WINDOW_BARS = 2000;
/** An outcome is measured in the mean absolute change of this many bars before it. */
const SCALE_PERIOD = 32;
/** How many earlier bars the skill depends on. */
export const SKILL_MEMORY_BARS = SKILL_WINDOW_BARS + SCALE_PERIOD + 1;

/** In mean absolute changes: about 5 standard deviations. */
const MAX_OUTCOME = 6;
/** Products are rounded to integers, so that the running sums are exact and do not depend on the first bar. */
const PRODUCT_SCALE = 64;
const PRIOR_SKILL_PROBABILITY = 0.2;
/** The scale of the half-normal prior on the correlation of score and outcome, given that there is skill. */
const PRIOR_CORRELATION_SCALE = 0.1;
const PROBABILITY_STEPS = 10_000;

/** The spike-and-slab posterior probability of a positive slope, from its t statistic over `sampleCount` bars. */
function computeSkillProbability(tStatistic: number, sampleCount: number): number {
  const priorVariance = sampleCount * PRIOR_CORRELATION_SCALE * PRIOR_CORRELATION_SCALE;
  const z = tStatistic * Math.sqrt(priorVariance / (1 + priorVariance));
  // Far below 0 the CDF is mostly rounding error, which the exponential would amplify.
  if (z < -5) return 0;
  const bayesFactor = (2 * Math.exp((z * z) / 2) * computeNormalCdf(z)) / Math.sqrt(1 + priorVariance);
  const odds = (bayesFactor * PRIOR_SKILL_PROBABILITY) / (1 - PRIOR_SKILL_PROBABILITY);
  return roundToInteger(PROBABILITY_STEPS * (1 - 1 / (1 + odds))) / PROBABILITY_STEPS;
}

/**
 * The ensemble's out-of-sample record: each score against the next bar's change. One-bar outcomes do not overlap, so
 * the test holds for any horizon, and its variance is the products' own, so it holds under volatility clustering.
 */
export class SkillTracker {
  /** The score of the bar last passed to `update`, from -100 to 100. The caller sets it; 0 means no forecast. */
  direction = 0;

  private readonly products = new Float64Array(SKILL_WINDOW_BARS);
  private readonly absoluteChanges = new Float64Array(SCALE_PERIOD);
  private barCount = 0;
  private previousClose = NaN;
  private productSum = 0;
  private squareSum = 0;
  private sampleCount = 0;

  /** Scores the previous bar's `direction` against this close. */
  update(close: number): void {
    const change = close - this.previousClose || 0;
    const scale = this.barCount > SCALE_PERIOD ? this.computeScale() : 0;
    const outcome = scale > 0 ? Math.max(-MAX_OUTCOME, Math.min(MAX_OUTCOME, change / scale)) : 0;
    const product = roundToInteger(this.direction * outcome * PRODUCT_SCALE) || 0;
    const slot = this.barCount % SKILL_WINDOW_BARS;
    const evicted = this.products[slot];
    this.products[slot] = product;
    this.productSum += product - evicted;
    this.squareSum += product * product - evicted * evicted;
    this.sampleCount += +(product !== 0) - +(evicted !== 0);
    this.absoluteChanges[this.barCount++ % SCALE_PERIOD] = Math.abs(change);
    this.previousClose = close;
    this.direction = 0;
  }

  /** The probability that the scores have skill, to four decimals. */
  getSkill(): number {
    return computeSkillProbability(this.productSum / Math.sqrt(this.squareSum || 1), this.sampleCount);
  }

  /** Sums oldest first, so that rounding does not depend on the position in the ring buffer. */
  private computeScale(): number {
    let sum = 0;
    for (let age = 0; age < SCALE_PERIOD; age++) sum += this.absoluteChanges[(this.barCount + age) % SCALE_PERIOD];
    return sum / SCALE_PERIOD;
  }
}
