// The probability of backtest overfitting by combinatorially symmetric cross-validation
// (Bailey, Borwein, Lopez de Prado and Zhu 2015).
import { computeSharpeFromSums } from './sharpe.ts';

/** One trial's returns in equal consecutive blocks, as the sufficient statistics of the Sharpe ratio. */
export interface BlockSums {
  barsPerBlock: number;
  sums: number[];
  squares: number[];
}

export interface Overfitting {
  /** The fraction of splits in which the best in-sample trial ranks at or below the median out-of-sample. */
  probability: number;
  /** The fraction of splits in which that trial loses money out-of-sample. */
  lossProbability: number;
  /** For each split, the logit of its out-of-sample rank. Positive is above the median. */
  logits: number[];
}

/** Sums of the changes of `equity`, which starts at `deposit`. The remainder bars are dropped from the start. */
export function computeBlockSums(equity: Float64Array, deposit: number, blocks: number): BlockSums {
  const barsPerBlock = Math.floor(equity.length / blocks);
  const sums: number[] = [];
  const squares: number[] = [];
  let bar = equity.length % blocks;
  let previous = bar === 0 ? deposit : equity[bar - 1];
  for (let block = 0; block < blocks; block++) {
    const startEquity = previous;
    let sumOfSquares = 0;
    for (const end = bar + barsPerBlock; bar < end; bar++) {
      const change = equity[bar] - previous;
      sumOfSquares += change * change;
      previous = equity[bar];
    }
    sums.push(previous - startEquity);
    squares.push(sumOfSquares);
  }
  return { barsPerBlock, sums, squares };
}

/** The per-bar Sharpe ratio over the blocks with these indexes, by default all. */
export function computeBlockSharpe({ barsPerBlock, sums, squares }: BlockSums, blocks = [...sums.keys()]): number {
  let sum = 0;
  let sumOfSquares = 0;
  for (let index = 0; index < blocks.length; index++) {
    sum += sums[blocks[index]];
    sumOfSquares += squares[blocks[index]];
  }
  return computeSharpeFromSums(barsPerBlock * blocks.length, sum, sumOfSquares);
}

/** Needs two trials or more, on the same even number of blocks. */
export function estimateOverfitting(trials: BlockSums[]): Overfitting {
  const blocks = [...trials[0].sums.keys()];
  const logits: number[] = [];
  let lossCount = 0;
  const scoreSplit = (inSample: Float64Array, outOfSample: Float64Array): void => {
    const selectedSharpe = outOfSample[findMaxIndex(inSample)];
    const relativeRank = computeRank(selectedSharpe, outOfSample) / (trials.length + 1);
    logits.push(Math.log(relativeRank / (1 - relativeRank)));
    if (selectedSharpe < 0) lossCount++;
  };

  const first = new Float64Array(trials.length);
  const second = new Float64Array(trials.length);
  // The halves that contain block 0, each used as in-sample and as out-of-sample, cover every split.
  for (const others of enumerateCombinations(blocks.slice(1), blocks.length / 2 - 1)) {
    const half = [0, ...others];
    const remaining = blocks.filter((block) => !half.includes(block));
    for (let trial = 0; trial < trials.length; trial++) {
      first[trial] = computeBlockSharpe(trials[trial], half);
      second[trial] = computeBlockSharpe(trials[trial], remaining);
    }
    scoreSplit(first, second);
    scoreSplit(second, first);
  }
  return {
    probability: logits.filter((logit) => logit <= 0).length / logits.length,
    lossProbability: lossCount / logits.length,
    logits,
  };
}

function enumerateCombinations(items: number[], size: number): number[][] {
  if (size === 0) return [[]];
  return items.flatMap((item, index) =>
    enumerateCombinations(items.slice(index + 1), size - 1).map((remaining) => [item, ...remaining]),
  );
}

function findMaxIndex(values: Float64Array): number {
  let maxIndex = 0;
  for (let index = 1; index < values.length; index++) if (values[index] > values[maxIndex]) maxIndex = index;
  return maxIndex;
}

/** From 1 for the worst, with ties averaged. */
function computeRank(value: number, values: Float64Array): number {
  let rank = 0.5;
  for (let index = 0; index < values.length; index++)
    rank += values[index] < value ? 1 : values[index] === value ? 0.5 : 0;
  return rank;
}
