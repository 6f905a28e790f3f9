import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { runBarwire } from '../support/cli.ts';
import { createLagPlugin, writeBarFile } from './fixtures.ts';

const file = writeBarFile(madeUpBars({ count: 1000, seed: 1 }));

function runWithPlugin(command: string, source: string) {
  const { module, strategy } = createLagPlugin();
  writeFileSync(module, source);
  return runBarwire([command, file, '--strategy', strategy, '--threads', '1', '--range', 'seed=1:8:1']);
}

describe.each(['optimize', 'validate'])('%s', (command) => {
  test.each([
    ['hangs in predict', 'export default () => ({ learn() {}, predict() { for (;;); } })', /"lag".* 10 s/],
    ['never finishes loading', 'await new Promise(() => setInterval(() => {}, 1000));', /"lag".* 10 s/],
    ['exits its thread', 'export default () => ({ learn() {}, predict() { process.exit(0); } })', /"lag".*thread/],
    ['cannot be imported', 'export default (', /lag\.mjs/],
  ])('fails with an error that names a plugin that %s', { timeout: 45_000 }, async (_, source, message) => {
    const { code, stdout, stderr } = await runWithPlugin(command, source);
    expect([code, stdout, stderr]).toEqual([1, '', expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/\n\s+at /);
  });
});
