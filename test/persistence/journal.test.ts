import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { FORECAST_WIDTH, ForecastTable } from '../../src/models/forecast-table.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { JournalFile } from '../../src/persistence/journal-file.ts';
import { Journal } from '../../src/persistence/journal.ts';
import { sliceSegment } from '../../src/persistence/segments.ts';

test('any range of bars reads back unchanged, whatever the sizes of the appended segments', async () => {
  const bars = madeUpBars({ count: 20_000, seed: 1 });
  const createTable = (model) =>
    new ForecastTable(Float64Array.from({ length: bars.length * FORECAST_WIDTH }, (_, index) => index + model / 2));
  const segment = { bars, forecasts: [createTable(0), createTable(1)] };
  const joinRows = ({ bars, forecasts }) => [bars, ...forecasts].map(({ rows }) => rows.join());
  const size = fc.oneof({ weight: 200, arbitrary: fc.integer({ min: 1, max: 3 }) }, fc.integer({ min: 1, max: 5000 }));
  const property = fc.property(
    fc.array(size, { minLength: 400, maxLength: 400 }),
    fc.nat(),
    fc.nat(5000),
    (sizes, offset, length) => {
      const journal = new Journal(JournalFile.openInMemory());
      let count = 0;
      for (const segmentSize of sizes) {
        if (count + segmentSize <= bars.length)
          journal.append(1, count, sliceSegment(segment, count, (count += segmentSize)));
      }
      const start = offset % count;
      const end = start + length + 1;
      expect(joinRows(journal.read.getSegment(1, start, end))).toEqual(
        joinRows(sliceSegment(segment, start, Math.min(end, count))),
      );
      expect(journal.read.countBarsBefore(1, bars.time(start))).toBe(start);
      journal.close();
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('a write that throws is dropped alone from the commit that it shares', async () => {
  const journal = new Journal(JournalFile.openInMemory());
  const commitPause = (sessionKey) => journal.commit(() => journal.write.setPause(sessionKey, 'paused'));
  const failingWrite = () => {
    journal.write.setPause('c', 'paused');
    journal.file.run('SELECT absent');
  };
  const results = await Promise.allSettled([commitPause('a'), journal.commit(failingWrite), commitPause('b')]);
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(['a', 'b', 'c'].map((sessionKey) => journal.read.getPause(sessionKey))).toEqual(['paused', 'paused', false]);
  expect(journal.failure).toBeUndefined();
  journal.close();
});

test('writes that do not fit stay queued, and are applied in order once they do', async () => {
  const journal = new Journal(JournalFile.openInMemory());
  const createEvent = (text) => ({ happenedAt: 0, barTime: 0, kind: 'warning', text });
  const texts = ['x'.repeat(100_000), 'second'];
  journal.file.run('PRAGMA max_page_count = 1');
  for (const text of texts) {
    expect(await journal.commitOrDefer(() => journal.write.addEvent(1, createEvent(text)))).toBe(false);
  }
  await expect(journal.commit(() => journal.write.setPause('a', 'paused'))).rejects.toMatchObject({
    code: 'database-full',
  });
  journal.file.run('PRAGMA max_page_count = 1000');
  await journal.maintain();
  expect(journal.read.listEvents(1)).toEqual(texts.map(createEvent));
  expect([journal.failure, journal.read.getPause('a')]).toEqual([undefined, false]);
  journal.close();
});
