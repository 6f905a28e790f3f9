import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatTime } from '../../src/market/time.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { loadStrategyFromWire } from '../../src/config/strategy-file.ts';
import { forecastBars } from '../../src/strategy/forecast-bars.ts';
import { blankVote, castVote, votingWeights } from '../../src/strategy/voting.ts';
import { createBarRequest, connectClient, startTestEngine, createHello, createHistory } from '../support/engine.ts';

const BAR_COUNT = 700;
const MODELS = 'models.mlp.type=mlp;models.svd.type=regression';

const stream = fc.record({
  seed: fc.nat(1000),
  mode: fc.constantFrom('live', 'tester'),
  learnFrom: fc.oneof(fc.constant(0), fc.nat(200)),
  // 0 stands for a `bar`, and any other number for a `history` of that many bars.
  batches: fc.array(fc.oneof(fc.constant(0), fc.integer({ min: 1, max: 150 })), { minLength: 30, maxLength: 30 }),
});

test.each([2, 3, 5])('on %i threads, any batches give the forecasts of a file, bit for bit', async (threads) => {
  const { endpoint, monitor } = await startTestEngine(undefined, { threads });
  let magic = 0;

  async function checkStream({ seed, mode, learnFrom, batches }) {
    const bars = madeUpBars({ count: BAR_COUNT, seed, autocorrelation: 0.2 });
    const overrides = `${MODELS};seed=${seed};learnFrom=${formatTime(bars.time(learnFrom))}`;
    const strategy = loadStrategyFromWire('default', overrides);
    const { tables } = forecastBars(strategy, bars.slice(learnFrom));
    const client = connectClient(endpoint);
    const { run } = await client.request(createHello({ mode, overrides, magic: ++magic }));
    for (let index = 0, batchIndex = 0; index < BAR_COUNT; batchIndex++) {
      const size = Math.min(batches[batchIndex] ?? 0, BAR_COUNT - index);
      const reply = await client.request(
        size > 0 ? createHistory(bars, index, index + size) : createBarRequest(bars, index),
      );
      if (size === 0 && index >= learnFrom) {
        const { direction, regime } = castVote(votingWeights(strategy), tables, index - learnFrom, blankVote());
        expect([reply.long - reply.short, reply.regime]).toEqual([direction + 0, regime]);
      }
      index += Math.max(1, size);
    }
    await client.request({ type: 'bye' });
    const { forecasts } = monitor.getWindow(Number(run), { count: BAR_COUNT - learnFrom });
    expect(forecasts.map(({ rows }) => rows)).toEqual(tables.map(({ rows }) => rows));
    expect(tables.every((table) => table.change(table.length - 1) !== 0)).toBe(true);
  }

  // Several runs at once, so that they share threads and batches.
  const runs = fc.array(stream, { minLength: 3, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(runs, async (streams) => void (await Promise.all(streams.map(checkStream)))),
    { seed: threads, numRuns: 2, endOnFailure: true },
  );
});
