import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { afterAll } from 'vitest';
import { createTempDirectory } from './cli.ts';
import { findExecutable } from './prerequisites.ts';

export const CHROMIUM = process.env.CHROMIUM ?? findExecutable('chromium');

/** Markup that, unless escaped, runs a script, ends the data's script element or breaks a replacement pattern. */
export const XSS_PAYLOAD = '<img src=x onerror="window.hacked=1"></script><!--$&';

let browser: Browser | undefined;
afterAll(() => browser?.close());

export interface PageVisit {
  page: Page;
  /** Console errors and warnings, and uncaught exceptions. */
  problems: string[];
  /** The URLs of all requests other than navigations. */
  requests: string[];
}

/** Opens a page in a non-UTC time zone and a non-English locale, so that any dependence on either fails a test. */
export async function openPage(url: string, options: BrowserContextOptions = {}): Promise<PageVisit> {
  browser ??= await chromium.launch({ executablePath: CHROMIUM });
  const viewport = { width: 1400, height: 900 };
  const page = await browser.newPage({ timezoneId: 'Pacific/Auckland', locale: 'de-DE', viewport, ...options });
  page.setDefaultTimeout(60_000);
  const problems: string[] = [];
  const requests: string[] = [];
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(String(error.stack)));
  page.on('request', (request) => request.isNavigationRequest() || requests.push(request.url()));
  await page.goto(url);
  await waitForPaint(page);
  return { page, problems, requests };
}

export function openHtml(html: string, options?: BrowserContextOptions): Promise<PageVisit> {
  const path = join(createTempDirectory(), 'report.html');
  writeFileSync(path, html);
  return openPage(pathToFileURL(path).href, options);
}

/** Charts measure themselves in one frame and draw in the next. */
export async function waitForPaint(page: Page): Promise<void> {
  for (let frame = 0; frame < 3; frame++) await page.evaluate(() => new Promise(requestAnimationFrame));
}

export function getRegion(page: Page, title: string) {
  return page.getByRole('region', { name: title, exact: true });
}

/** The texts of a region's table, row by row. */
export function getTableRows(page: Page, title: string): Promise<string[][]> {
  return getRegion(page, title)
    .locator('.scroll tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/** The value shown under or beside a label. */
export function getMetric(page: Page, label: string) {
  return page.locator('dt').getByText(label, { exact: true }).first().locator('+ dd');
}

export function hasHorizontalOverflow(page: Page): Promise<boolean> {
  return page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
}

/** The first number in a text such as `−1,234.50 USD`. */
export function parseNumber(text: string | null | undefined): number {
  return parseFloat(String(text).replace('−', '-').replaceAll(',', ''));
}

/** The number of canvas pixels in `region` that have the theme colour `colorName`. */
export function countPixels(region: Locator, colorName: string): Promise<number> {
  return region.evaluate((root, name) => {
    const expected = parseInt(getComputedStyle(root).getPropertyValue(`--${name}`).trim().slice(1), 16);
    let pixelCount = 0;
    for (const canvas of root.querySelectorAll('canvas')) {
      if (canvas.width * canvas.height === 0) continue;
      const context = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d')!;
      context.drawImage(canvas, 0, 0);
      const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
      for (let offset = 0; offset < data.length; offset += 4) {
        if (((data[offset] << 16) | (data[offset + 1] << 8) | data[offset + 2]) === expected) pixelCount++;
      }
    }
    return pixelCount;
  }, colorName);
}
