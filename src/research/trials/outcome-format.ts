// The stored form of an outcome, in the ledger's checkpoints and in Redis. Its keys are fixed.
import * as z from 'zod';
import type { Outcome } from './trial.ts';

const ratioSchema = z.number().nullable();

const storedOutcomeSchema = z.union([
  z.object({ refused: z.string() }),
  z.object({
    id: z.string(),
    results: z.array(
      z.object({
        figures: z.object({
          netProfit: z.number(),
          trades: z.number(),
          profitFactor: ratioSchema,
          expectedPayoff: ratioSchema,
          recoveryFactor: ratioSchema,
          sharpeRatio: ratioSchema,
          drawdown: z.number(),
          drawdownPercent: ratioSchema,
        }),
        blocks: z.object({ barsPerBlock: z.number(), sums: z.array(z.number()), squares: z.array(z.number()) }),
        failure: z.string().optional(),
      }),
    ),
  }),
]);

export const storedOutcomesSchema = z.array(storedOutcomeSchema);
export type StoredOutcome = z.output<typeof storedOutcomeSchema>;

export function serializeOutcome(outcome: Outcome): StoredOutcome {
  if (!('results' in outcome)) return { refused: outcome.validationError };
  return {
    id: outcome.id,
    results: outcome.results.map(({ metrics: figures, blocks, failure }) => ({ figures, blocks, failure })),
  };
}

export function deserializeOutcome(stored: StoredOutcome): Outcome {
  if (!('results' in stored)) return { validationError: stored.refused };
  return {
    id: stored.id,
    results: stored.results.map(({ figures, blocks, failure }) => ({ metrics: figures, blocks, failure })),
  };
}
