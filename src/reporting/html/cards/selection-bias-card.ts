import { formatProbability } from '../../../common/format.ts';
import type { SelectionBias } from '../../../research/selection-bias.ts';
import type { Card, LabeledValue } from '../../view-model/blocks.ts';

export function formatOptionalProbability(probability: number | null): string | null {
  return probability === null ? null : formatProbability(probability);
}

export function createSelectionBiasCard(
  { trialCount, probabilisticSharpe, deflatedSharpe, overfitting }: SelectionBias,
  note: string,
): Card {
  const facts: LabeledValue[] = [
    {
      label: 'Settings in the ledger',
      value: trialCount,
      detail: 'On this symbol, timeframe and period, by any command or the tester',
    },
    {
      label: 'Probabilistic Sharpe ratio',
      value: formatOptionalProbability(probabilisticSharpe),
      detail: 'The probability that the true ratio is above 0, ignoring other trials',
    },
    {
      label: 'Deflated Sharpe ratio',
      value: formatOptionalProbability(deflatedSharpe),
      detail: 'The same probability, corrected for the number of trials',
    },
  ];
  if (overfitting) {
    facts.push(
      {
        label: 'Probability of overfitting',
        value: formatProbability(overfitting.probability),
        detail: 'How often the best trial on half of the dates ranks below the median on the rest. 50% is chance',
      },
      {
        label: 'Probability of a loss',
        value: formatProbability(overfitting.lossProbability),
        detail: 'How often that trial loses money on the rest',
      },
    );
  }
  return { title: 'Selection bias', note, halfWidth: true, blocks: [{ kind: 'key-values', items: facts }] };
}
