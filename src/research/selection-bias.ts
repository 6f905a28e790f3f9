import { estimateOverfitting, type Overfitting } from './significance/overfitting.ts';
import type { Trial } from './trials/trial.ts';

/** With fewer trades, no probability is reported and there is no verdict. */
export const MIN_TRADES = 30;
export const MIN_DEFLATED_SHARPE = 0.95;

/** Statistics that correct a result for the number of trials. The probabilities are null under `MIN_TRADES`. */
export interface SelectionBias {
  /** Distinct settings in the ledger for this symbol, timeframe and period, from any command or MT5's tester. */
  trialCount: number;
  /** The probability that the true Sharpe ratio exceeds 0, ignoring other trials. */
  probabilisticSharpe: number | null;
  /** The probability that it exceeds the expected maximum of as many trials without skill. */
  deflatedSharpe: number | null;
  /** Also null with one trial, too few bars, or a genetic search, whose later trials depend on all the dates. */
  overfitting: Overfitting | null;
}

export interface SelectionBiasInput {
  tradeCount: number;
  trialCount: number;
  probabilisticSharpe: number;
  deflatedSharpe: number;
  /** They share one period, and were sampled independently of their results. */
  candidateTrials: Trial[];
}

export function createSelectionBias(input: SelectionBiasInput): SelectionBias {
  const { trialCount, probabilisticSharpe, deflatedSharpe, candidateTrials } = input;
  if (input.tradeCount < MIN_TRADES)
    return { trialCount, probabilisticSharpe: null, deflatedSharpe: null, overfitting: null };
  const canSplit = candidateTrials.length > 1 && candidateTrials[0].blocks.barsPerBlock > 0;
  const overfitting = canSplit ? estimateOverfitting(candidateTrials.map(({ blocks }) => blocks)) : null;
  return { trialCount, probabilisticSharpe, deflatedSharpe, overfitting };
}
