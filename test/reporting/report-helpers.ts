import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BrowserContextOptions } from 'playwright-core';
import { expect } from 'vitest';
import { BAR_FIELDS } from '../../src/market/bar.ts';
import { formatTime } from '../../src/market/time.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { generateCsvChunks } from '../../src/io/csv-output.ts';
import { runBarwire, createTempDirectory } from '../support/cli.ts';
import { openPage } from '../support/browser.ts';

/** A file of bars that a model can learn. */
export function writeSyntheticBarFile(count: number): string {
  const rows = Array.from(madeUpBars({ count, seed: 1, autocorrelation: 0.3, spread: 1 }), (bar) =>
    BAR_FIELDS.map((field) => (field === 'time' ? formatTime(bar.time) : bar[field])),
  );
  const path = join(createTempDirectory(), 'EURUSD_H1.csv');
  writeFileSync(path, [...generateCsvChunks(BAR_FIELDS, rows)].join(''));
  return path;
}

/** Runs a command with `--report`, and opens what it wrote. */
export async function openCommandReport(args: string[], options?: BrowserContextOptions) {
  const path = join(createTempDirectory(), 'report.html');
  const { code, stdout, stderr } = await runBarwire([...args, '--report', path]);
  expect(code, stderr).toBe(0);
  return { stdout, ...(await openPage(pathToFileURL(path).href, options)) };
}
