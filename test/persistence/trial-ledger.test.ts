import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { computeSelectionId, computeSettingsId } from '../../src/persistence/content-hash.ts';
import { TrialLedger } from '../../src/persistence/trial-ledger.ts';
import { withUnboundedMemory } from '../../src/strategy/memory.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { UNGATED_LIMITS } from '../../src/strategy/trading-settings.ts';
import { createTempDirectory } from '../support/cli.ts';

const chart = { symbol: "EUR'USD", timeframe: 'H1' } as const;

function openLedger(directory = createTempDirectory()) {
  const ledger = new TrialLedger(directory);
  onTestFinished(() => ledger.close());
  return ledger;
}

test('counts distinct settings on the same chart and overlapping dates', () => {
  const ledger = openLedger();
  ledger.recordTrials(chart, [
    { settings: 'a', from: 100, to: 200, sharpe: 0.1 },
    { settings: 'a', from: 150, to: 160, sharpe: 9 },
    { settings: 'b', from: 190, to: 300, sharpe: 0.3 },
    { settings: 'tester pass', from: 0, to: 100 },
    { settings: 'later', from: 201, to: 300, sharpe: 5 },
  ]);
  ledger.recordTrials({ ...chart, timeframe: 'H4' }, [{ settings: 'other chart', from: 100, to: 200, sharpe: 5 }]);
  // Repeats in MT5's tester add no trial, and erase no Sharpe ratio.
  ledger.recordTrials(chart, [
    { settings: 'a', from: 100, to: 200 },
    { settings: 'b', from: 0, to: 900 },
  ]);
  expect(ledger.summarizeTrials(chart, { from: 100, to: 200 })).toEqual({
    count: 3,
    variance: expect.closeTo(0.02, 12),
  });
  expect(ledger.summarizeTrials(chart, { from: 901, to: 999 })).toEqual({ count: 0, variance: null });
  expect(ledger.summarizeTrials({ ...chart, timeframe: 'H4' }, { from: 0, to: 999 })).toEqual({
    count: 1,
    variance: null,
  });
});

test("a broker's suffix does not change the chart key", () => {
  const ledger = openLedger();
  ledger.recordTrials({ ...chart, symbol: 'EURUSD.m' }, [{ settings: 'a', from: 1, to: 2 }]);
  expect(ledger.summarizeTrials({ ...chart, symbol: 'EURUSD' }, { from: 1, to: 2 }).count).toBe(1);
});

test('evaluations on overlapping held-out dates add up across connections', () => {
  const directory = createTempDirectory();
  expect(openLedger(directory).recordHoldoutEvaluation(chart, { from: 100, to: 200 })).toBe(1);
  expect(openLedger(directory).recordHoldoutEvaluation(chart, { from: 150, to: 250 })).toBe(2);
  expect(openLedger(directory).recordHoldoutEvaluation(chart, { from: 251, to: 300 })).toBe(1);
});

test('a checkpoint keeps every bit, until it is dropped', () => {
  const ledger = openLedger();
  ledger.saveCheckpoint('one', [0.1 + 0.2]);
  ledger.saveCheckpoint('one', [1e-310]);
  ledger.saveCheckpoint('two', [2]);
  expect(ledger.loadCheckpoint('one')).toEqual([0.1 + 0.2, 1e-310]);
  ledger.dropCheckpoints(['one']);
  expect([ledger.loadCheckpoint('one'), ledger.loadCheckpoint('two')]).toEqual([[], [2]]);
});

test("a newer Barwire's ledger is refused untouched", () => {
  const directory = createTempDirectory();
  const path = join(directory, 'trials.db');
  const database = new DatabaseSync(path);
  database.exec('PRAGMA user_version = 99');
  database.close();
  const content = readFileSync(path);
  expect(() => new TrialLedger(directory)).toThrow(expect.objectContaining({ code: 'database-too-new' }));
  expect(readFileSync(path)).toEqual(content);
});

test('the settings id depends on the first bar, not on the settings that select it', () => {
  const id = computeSettingsId(parseStrategy({}), 1000);
  expect(computeSettingsId(parseStrategy({ learnFrom: '2020-01-01', warmupBars: 5 }), 1000)).toBe(id);
  expect(computeSettingsId(parseStrategy({}), 2000)).not.toBe(id);
  expect(computeSettingsId(parseStrategy({ thresholdOpen: 21 }), 1000)).not.toBe(id);
});

// A setting that is added to the schema must be added to ADDED_SETTINGS too.
test('the ids in a version 1 ledger still match', () => {
  const models = {
    a: { type: 'som' },
    b: { type: 'rbm-mlp' },
    c: { type: 'mlp' },
    d: { type: 'regression' },
    e: { type: 'plugin', module: '/m.mjs' },
  };
  const current = parseStrategy({ thresholdOpen: 30, models });
  const equivalent = withUnboundedMemory(parseStrategy({ thresholdOpen: 30, models, limits: UNGATED_LIMITS }));
  expect(computeSettingsId(equivalent, 1000)).toBe('065d36ad84d6a28b80466032');
  expect(computeSettingsId(current, 1000)).not.toBe(computeSettingsId(equivalent, 1000));
  const paths = ['thresholdOpen', 'limits.maxSpread', 'models.a.weight', 'sizing.lots'];
  expect(computeSelectionId(current, 1000, paths)).toBe('f561045085f164993943ef3f');
});

test('a selection id includes an added setting that was searched', () => {
  const computeId = (spread: number) =>
    computeSelectionId(parseStrategy({ limits: { cost: { spread } } }), 1000, ['limits.cost.spread']);
  expect(computeId(5)).not.toBe(computeId(6));
});
