import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startTestEngine } from '../support/engine.ts';
import { attachProgram, isCompilerMissing, generateRandomBars, NO_COST_GATE } from './harness/setup.ts';
import { readPresetInputs } from './harness/presets.ts';
import { MQL5_DIRECTORY } from './harness/source.ts';

const PROFILE_DIRECTORY = join(MQL5_DIRECTORY, 'Profiles/Tester');

async function runPass(endpoint: string, inputs: object) {
  const scenario = {
    endpoint,
    bars: generateRandomBars(400),
    history: 300,
    settings: { tester: true, optimization: true },
  };
  const terminal = await attachProgram({ program: 'tester', ...scenario, inputs });
  await terminal.run(['play', 100], ['finish']);
  return terminal;
}

test('docs/metatrader.md lists every input', () => {
  const source = readFileSync(join(MQL5_DIRECTORY, 'Include/Barwire/Inputs.mqh'), 'utf8');
  const page = readFileSync(join(MQL5_DIRECTORY, '../docs/metatrader.md'), 'utf8');
  const names = [...source.matchAll(/^input \w+ (\w+) =/gm)].map(([, name]) => name);
  expect(new Set(page.match(/\bInp[A-Z]\w+/g))).toEqual(new Set(names));
});

describe.skipIf(isCompilerMissing)('the optimiser', () => {
  test('sweeps through the overrides, and by default changes nothing', async () => {
    const { endpoint } = await startTestEngine();
    const sweptInputs = {
      InpOverrides: NO_COST_GATE,
      InpThresholdOpen: 12.5,
      InpTakeProfit: 400,
      InpStopLoss: 0,
      InpPath2: 'models.som.weight',
      InpValue2: 0.1 + 0.2,
    };
    const passes = [await runPass(endpoint, {}), await runPass(endpoint, sweptInputs)];
    expect(passes.map((each) => each.getMessages('sent', 'hello')[0])).toMatchObject([
      { mode: 'optimization', overrides: '' },
      { overrides: `${NO_COST_GATE};thresholdOpen=12.5;takeProfit.points=400;stopLoss=none;models.som.weight=0.3` },
    ]);
    expect(passes[1].getEvents('deal')[0]).toMatchObject({ stop: 0 });
  });

  test("sends the EA's lot cap and equity guard", async () => {
    const inputs = { InpMaxLots: 0.5, InpDailyLoss: 200, InpEquityFloor: 9000, InpDayResetHour: 22 };
    const terminal = await runPass((await startTestEngine()).endpoint, inputs);
    expect(terminal.getMessages('sent', 'hello')).toMatchObject([
      { maxLots: 0.5, guardDailyLoss: 200, guardEquityFloor: 9000, guardDayResetHour: 22 },
    ]);
  });

  test('is told that a value out of range is a bad parameter', async () => {
    const terminal = await runPass((await startTestEngine()).endpoint, { InpThresholdOpen: 101 });
    expect(terminal.getEvents('init')).toMatchObject([{ result: 32767 }]);
    expect(terminal.getTexts('print')).toEqual([expect.stringContaining('thresholdOpen')]);
  });

  test('gets the same results from agents in parallel as in sequence', async () => {
    const { endpoint } = await startTestEngine();
    const getResult = async (InpThresholdOpen: number) =>
      (await runPass(endpoint, { InpThresholdOpen, InpOverrides: NO_COST_GATE })).getEvents('result')[0].criterion;
    const parallelResults = await Promise.all([5, 15, 25, 5].map(getResult));
    expect(parallelResults).toEqual([await getResult(5), await getResult(15), await getResult(25), parallelResults[0]]);
    expect(new Set(parallelResults).size).toBe(3);
  });

  test.each(readdirSync(PROFILE_DIRECTORY))('can run %s at its values and at both ends of its ranges', async (file) => {
    const { endpoint } = await startTestEngine();
    const inputs = readPresetInputs(join(PROFILE_DIRECTORY, file));
    expect(inputs.filter(([, parts]) => parts[4] === 'Y')).toHaveLength(file.includes('Single') ? 0 : 5);
    for (const column of [0, 1, 3]) {
      const terminal = await runPass(
        endpoint,
        Object.fromEntries(inputs.map(([name, parts]) => [name, parts[parts[4] === 'Y' ? column : 0]])),
      );
      expect(terminal.getMessages('received', 'signal')).toHaveLength(100);
    }
  });
});
