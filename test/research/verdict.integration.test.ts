import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { parseTime } from '../../src/market/time.ts';
import { TrialLedger } from '../../src/persistence/trial-ledger.ts';
import { createTempDirectory, runBarwire } from '../support/cli.ts';
import { createLagPlugin, runJsonCommand, writeBarFile } from './fixtures.ts';

const bars = madeUpBars({ count: 1500, seed: 1, autocorrelation: 0.3 });
const file = writeBarFile(bars);
const validateArgs = ['validate', file, '--spread', '0', '--seeds', '1', '--threads', '1'];
const optimizeArgs = ['optimize', file, '--spread', '0', '--threads', '1', '--range', 'thresholdOpen=10,30'];

/** The text output and the report of one command. */
async function renderOutputs(args: string[], data?: string) {
  const report = join(createTempDirectory(), 'report.html');
  const { code, stdout, stderr } = await runBarwire([...args, '--report', report], { data });
  expect(code, stderr).toBe(0);
  return stdout + readFileSync(report, 'utf8');
}

test('enough other trials in the ledger turn an edge into no-edge', async () => {
  const data = createTempDirectory();
  const args = [...validateArgs, '--spread', '8'];
  expect(await runJsonCommand(args, { data })).toMatchObject({ verdict: 'edge', sample: 'out-of-sample' });
  const ledger = new TrialLedger(data);
  ledger.recordTrials(
    { symbol: 'EURUSD', timeframe: 'H1' },
    Array.from({ length: 20_000 }, (_, index) => ({ settings: `${index}`, from: 0, to: bars.time(1000) })),
  );
  ledger.close();
  const result = await runJsonCommand(args, { data });
  expect(result).toMatchObject({ verdict: 'no-edge', reason: 'selection-bias', otherTrials: 20_000, sample: 'reused' });
  expect(result.luck.probabilisticSharpe).toBeGreaterThan(0.975);
});

test("a walk-forward search's own trials do not count against it, and other folds are a new trial", async () => {
  const data = createTempDirectory();
  const args = [...validateArgs, '--range', 'thresholdOpen=10,30'];
  await runJsonCommand(args, { data });
  expect(await runJsonCommand(args, { data })).toMatchObject({ otherTrials: 0, luck: { settingsTried: 2 } });
  expect(await runJsonCommand([...args, '--folds', '2'], { data })).toMatchObject({ otherTrials: 1 });
});

test('dates that selected the settings give no edge and are never labelled out-of-sample, even after another search', async () => {
  const data = createTempDirectory();
  await runJsonCommand([...optimizeArgs, '--holdout', '0', '--name', 'first'], { data });
  const secondArgs = [...optimizeArgs.with(-1, 'models.som.weight=0.3,0.6'), '--strategy', 'first'];
  const { holdout, files } = await runJsonCommand(secondArgs, { data });
  expect(holdout.sample).toBe('in-sample');
  const forcedArgs = [...validateArgs, '--strategy', files.name, '--from', holdout.from];
  expect(await runJsonCommand(forcedArgs, { data })).toMatchObject({
    verdict: 'no-edge',
    reason: 'in-sample',
    outOfSample: null,
    inSample: { from: holdout.from },
  });
  expect(await renderOutputs(forcedArgs, data)).not.toMatch(/out-of-sample/i);
  expect(await renderOutputs(secondArgs, data)).not.toMatch(/out-of-sample/i);
});

test('too few trades give no probability', async () => {
  const luck = { probabilisticSharpe: null, deflatedSharpe: null, overfitting: null };
  const args = [...validateArgs, '--from', '2000-03-03'];
  expect(await runJsonCommand(args)).toMatchObject({ verdict: 'too-few-trades', luck, shifts: { beaten: null } });
  const optimization = await runJsonCommand([...optimizeArgs, '--from', '2000-03-02']);
  expect(optimization.luck).toMatchObject(luck);
  expect(optimization.findings.join(' ')).not.toContain('%');
});

test('an edited plugin is a new trial, and backtest and optimize agree on its id', async () => {
  const data = createTempDirectory();
  const { strategy, module } = createLagPlugin();
  const args = [...optimizeArgs, '--strategy', strategy];
  const backtest = await runBarwire(['backtest', file, '--strategy', strategy, '--set', 'thresholdOpen=10'], { data });
  expect(backtest.code).toBe(0);
  expect((await runJsonCommand(args, { data })).luck.settingsTried).toBe(2);
  appendFileSync(module, '\n// Edited.');
  expect((await runJsonCommand(args, { data })).luck.settingsTried).toBe(4);
});

test('a halt is reported with the reset of each fold, and prevents an edge', async () => {
  const result = await runJsonCommand([...validateArgs, '--set', 'limits.drawdown={money: 8}']);
  expect(result).toMatchObject({ verdict: 'no-edge', reason: 'halted', accountHalt: { reason: 'drawdown' } });
  expect(result.folds.some(({ halt }: never) => halt)).toBe(true);
  expect(result.findings.join('\n')).toMatch(/Fold \d: Trading halted[^]*Each fold resets the account/);
});

test('the .set file of a losing trial turns live orders off', async () => {
  const { losing, findings, files } = await runJsonCommand([...optimizeArgs, '--commission', '200']);
  expect([losing, findings[0]]).toEqual([true, expect.stringMatching(/^Do not deploy/)]);
  expect(readFileSync(files.set, 'utf16le')).toContain('\r\nInpTrade=false\r\n');
  expect(readFileSync(files.strategy, 'utf8')).toMatch(/^# Do not deploy/);
});

test('a trial that loses only on the hold-out is losing too', async () => {
  const reversed = madeUpBars({ count: 1500, seed: 1, autocorrelation: -0.4, price: bars.close(1124) });
  const { best, losing } = await runJsonCommand(
    optimizeArgs.with(1, writeBarFile([...bars.slice(0, 1125), ...reversed.slice(1125)])),
  );
  expect([best.summary.netProfit > 0, losing]).toEqual([true, true]);
});

test("the .set file has the first trade's date, and raises the lot cap only as far as the trial needs", async () => {
  const sizeArgs = ['--set', 'sizing.lots=2', '--set', 'limits.maxLots=none', '--from', '2000-01-20'];
  const { losing, tester, files } = await runJsonCommand([...optimizeArgs, ...sizeArgs]);
  expect(losing).toBe(false);
  expect(tester.inSample).toMatchObject({ start: '2000-01-03 00:00:00', tradeFrom: '2000-01-20 00:00:00' });
  expect(readFileSync(files.set, 'utf16le')).toContain(`InpTradeFrom=${parseTime('2000-01-20')}\r\nInpMaxLots=2\r\n`);
});
