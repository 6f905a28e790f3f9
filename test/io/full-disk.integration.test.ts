import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createTempDirectory } from '../support/cli.ts';

const getModuleUrl = (name) => new URL(`../../src/io/${name}.ts`, import.meta.url).href;

/** Runs `script` with files limited to a few kilobytes: a write is cut short and the next fails, as on a full disk. */
function runWithFileSizeLimit(script, cwd) {
  const args = ['-c', 'ulimit -f 8; exec "$0" --input-type=module -e "$1"', process.execPath, script];
  return spawnSync('sh', args, { cwd, encoding: 'utf8', env: { ...process.env, NODE_DISABLE_COMPILE_CACHE: '1' } });
}

describe.skipIf(process.platform === 'win32')('on a full disk', () => {
  test('an output file keeps its previous content', () => {
    const directory = createTempDirectory();
    writeFileSync(join(directory, 'result.csv'), 'previous');
    const script = `import { writeOutputFile } from '${getModuleUrl('output-file')}';
      try { writeOutputFile('result.csv', 'x'.repeat(100_000), []); } catch (error) { console.log(error.code); }`;
    expect(runWithFileSizeLimit(script, directory).stdout).toBe('cannot-write\n');
    expect(readdirSync(directory)).toEqual(['result.csv']);
    expect(readFileSync(join(directory, 'result.csv'), 'utf8')).toBe('previous');
  });

  test('the log reports the failure once, and continues on the console', () => {
    const script = `import { openLog } from '${getModuleUrl('logger')}';
      import { setTimeout } from 'node:timers/promises';
      const log = openLog('info', '.');
      for (let index = 0; index < 50; index++) await setTimeout(5, log.write('info', 'Zürich ' + 'x'.repeat(1000)));
      await log.close();`;
    const { status, stderr } = runWithFileSizeLimit(script, createTempDirectory());
    expect(status).toBe(0);
    expect(stderr.match(/Cannot write the log file/g)).toHaveLength(1);
    expect(stderr.match(/info {2}Zürich/g)).toHaveLength(50);
  });
});
