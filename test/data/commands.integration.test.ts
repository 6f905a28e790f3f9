import { expect, test } from 'vitest';
import { runBarwire } from '../support/cli.ts';
import { writeTempFile } from './spellings.ts';

test('a table with no header that is taken for bars is told of --table', async () => {
  const rows = Array.from({ length: 60 }, (_, index) =>
    [1.7e9 + 3600 * index, index % 7, index % 5, 9 + (index % 3), index % 4].join(),
  );
  const path = writeTempFile('table.csv', rows.join('\n'));
  expect((await runBarwire(['cluster', path])).stderr).toMatch(/line 1: .* add --table/);
  expect((await runBarwire(['cluster', path, '--table'])).code).toBe(0);
  expect((await runBarwire(['cluster', path, '--table', '--timeframe', 'H4'])).stderr).toMatch(/--timeframe .* table/);
});
