import { describe, expect, test } from 'vitest';
import { runBarwire } from '../../support/cli.ts';
import { isCompilerMissing } from '../harness/setup.ts';
import { SERVER_RESPONSES } from './broker-faults.ts';
import { FAULTS, injectFaults } from './scheduler.ts';
import { Simulation } from './simulation.ts';

const seed = Number(process.env.BARWIRE_FAULT_SEED ?? 1);
const barCount = Number(process.env.BARWIRE_FAULT_BARS ?? 1200);
const faultNames = Object.keys(FAULTS).filter((name) => name.match(process.env.BARWIRE_FAULT_FILTER ?? ''));

describe.skipIf(isCompilerMissing)(`the invariants hold through ${barCount} bars of injected faults`, () => {
  test.for([
    { account: 'netting', seed: 2 * seed },
    { account: 'hedging', seed: 2 * seed + 1 },
  ])('on a $account account', { timeout: 600_000 + 100 * barCount }, async ({ account, seed }) => {
    const simulation = await Simulation.start({ seed, barCount, hedging: account === 'hedging' });
    const firedCounts = await injectFaults(simulation, faultNames);
    const { engine, events, retcodes, violations } = simulation;
    const entryCount = events.filter(({ entry }) => entry === 'in').length;
    const faultCount = firedCounts.values().reduce((total, count) => total + count);
    console.log(`${account}: ${barCount} bars, ${faultCount} faults, ${entryCount} entries`);

    for (const { invariant, trace } of violations.values()) console.log(`Trace of ${invariant}:\n${trace.join('\n')}`);
    expect([...violations.values()].map((each) => `${each.invariant}, bar ${each.barIndex}: ${each.message}`)).toEqual(
      [],
    );
    for (const { id } of (await engine.getRuns()).slice(0, 2))
      expect(await runBarwire(['verify', `${id}`], { data: engine.dataDirectory })).toMatchObject({ code: 0 });

    // The invariants also hold for a system that does nothing.
    expect(entryCount).toBeGreaterThan(barCount / 20);
    expect(faultNames.filter((name) => !firedCounts.has(name))).toEqual([]);
    if (!faultNames.includes('other return codes')) return;
    expect(SERVER_RESPONSES.filter(([retcode]) => !retcodes.has(retcode))).toEqual([]);
  });
});
