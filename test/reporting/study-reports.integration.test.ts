import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { generateCsvChunks } from '../../src/io/csv-output.ts';
import { Random } from '../../src/math/random.ts';
import {
  CHROMIUM,
  getMetric,
  XSS_PAYLOAD,
  parseNumber,
  getRegion,
  hasHorizontalOverflow,
  getTableRows,
} from '../support/browser.ts';
import { createTempDirectory } from '../support/cli.ts';
import { writeSyntheticBarFile, openCommandReport } from './report-helpers.ts';

function writeTableFile(): string {
  const random = new Random(3);
  const rows = Array.from({ length: 300 }, (_, row) => [(row % 2) * 10 + random.normal(), random.normal(), 1, row % 7]);
  const path = join(createTempDirectory(), 'table.csv');
  writeFileSync(path, [...generateCsvChunks([XSS_PAYLOAD, 'noise', 'constant', 'cycle'], rows)].join(''));
  return path;
}

describe.skipIf(!CHROMIUM)('the cluster report', () => {
  it('shows the maps, the price and the forward change', async () => {
    const { page, problems, requests } = await openCommandReport(['cluster', writeSyntheticBarFile(1500)]);
    const hits = (await page.getByRole('img', { name: 'Hit map' }).locator('text').allTextContents()).map(Number);
    expect(hits.reduce((sum, count) => sum + count)).toBe(parseNumber(await getMetric(page, 'Rows').textContent()));
    expect(await getRegion(page, 'Component planes').locator('figcaption').allTextContents()).toContain('lwma(50)');
    expect(await getRegion(page, 'Price by cluster').textContent()).toMatch(/Close[\d.]+Cluster\d+/);
    expect((await getTableRows(page, 'Forward change'))[0][0]).toBe('0');

    const map = page.getByRole('img', { name: 'Hit map' });
    await map.press('ArrowDown');
    await map.press('ArrowRight');
    expect(await map.locator('~ .readout').textContent()).toBe(`Unit 5: ${hits[5]} rows`);
    expect({ problems, requests }).toEqual({ problems: [], requests: [] });
  });

  it('takes a table without prices, and keeps its headings as text', async () => {
    const { page, problems } = await openCommandReport(['cluster', writeTableFile()], {
      viewport: { width: 360, height: 700 },
    });
    expect(await getRegion(page, 'Component planes').locator('figcaption').first().textContent()).toBe(XSS_PAYLOAD);
    expect(await getRegion(page, 'Price by cluster').count()).toBe(0);
    expect((await getTableRows(page, 'Inputs'))[0][0]).toBe('constant');
    expect(await hasHorizontalOverflow(page)).toBe(false);
    expect(problems).toEqual([]);
  });
});

describe.skipIf(!CHROMIUM)('the reduction report', () => {
  it('compares the methods as the terminal does, and plots variance and loss', async () => {
    const { page, stdout, problems, requests } = await openCommandReport(['reduce', writeSyntheticBarFile(1500)]);
    const rows = await getTableRows(page, 'Comparison');
    expect(rows.map(([name]) => name)).toEqual(['No reduction', 'PCA', 'Truncated SVD', 'NMF', 'Baseline: no change']);
    const printed = /^pca .*/m.exec(stdout)![0].split(/\s+/);
    expect(rows[1].slice(1, 5).map(parseNumber)).toEqual(printed.slice(1).map(parseNumber));
    expect(await getRegion(page, 'Explained variance').locator('polyline').count()).toBe(2);
    expect(await getRegion(page, 'Explained variance').textContent()).toContain(`PCA keeps ${rows[1][1]}`);
    expect(await getRegion(page, 'NMF loss').locator('polyline').count()).toBe(1);
    expect({ problems, requests }).toEqual({ problems: [], requests: [] });
  });
});
