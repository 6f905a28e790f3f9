import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { spawnEngine } from '../support/engine.ts';
import { findExecutable } from '../support/prerequisites.ts';
import { buildTerminal, CACHE_DIRECTORY, compile, MINGW } from './harness/build.ts';
import { attachProgram, isCompilerMissing, generateRandomBars, NO_COST_GATE } from './harness/setup.ts';
import { MQL5_DIRECTORY } from './harness/source.ts';
import { generateWinsockAssertions } from './harness/winsock-check.ts';

const isMingwMissing = isCompilerMissing || !findExecutable(MINGW);
const wine = isMingwMissing ? undefined : findExecutable('wine64', ['/usr/lib/wine']);

describe.skipIf(isMingwMissing)("the ws2_32 imports against mingw's headers", () => {
  const source = readFileSync(join(MQL5_DIRECTORY, 'Include/Barwire/WinSocket.mqh'), 'utf8');
  const compileAssertions = (text: string) => compile(MINGW, [], generateWinsockAssertions(text));

  test('match', async () => {
    expect(generateWinsockAssertions(source).match(/static_assert/g)).toHaveLength(11 + 9 + 4);
    await compileAssertions(source);
  });

  test('do not match with these errors', async () => {
    const invalidSource = source
      .replace('ulong socket(', 'int socket(')
      .replace('uint &argument', 'uint argument')
      .replace('0x1005', '0x1006')
      .replace('(wsaData, 512)', '(wsaData, 400)');
    const { stderr } = await compileAssertions(invalidSource).catch((error) => error);
    expect(stderr.match(/static assertion failed.*/g).map((line) => line.slice(25))).toEqual([
      'socket',
      'ioctlsocket',
      'SO_SNDTIMEO',
      '',
    ]);
  });
});

test.skipIf(!wine)(
  "BarwireTester runs under wine, on wine's ws2_32.dll, as it does on Linux",
  { timeout: 300_000 },
  async () => {
    const env = { WINEPREFIX: join(CACHE_DIRECTORY, 'wine'), WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml=' };
    const launch = { command: [wine!, await buildTerminal('tester', 'windows')], env };
    onTestFinished(
      () => void spawnSync(join(dirname(wine!), 'wineserver'), ['-k'], { env: { ...process.env, ...env } }),
    );
    const engine = await spawnEngine();
    const scenario = {
      program: 'tester',
      endpoint: engine.endpoint,
      bars: generateRandomBars(2000),
      history: 1500,
      settings: { tester: true },
      inputs: { InpOverrides: NO_COST_GATE },
    } as const;
    const [wineTerminal, linuxTerminal] = [await attachProgram({ ...scenario, launch }), await attachProgram(scenario)];
    for (const terminal of [wineTerminal, linuxTerminal]) await terminal.run(['play', 400]);
    expect(wineTerminal.getEvents('deal').length).toBeGreaterThan(20);
    expect(wineTerminal.getTexts('print')).toEqual(linuxTerminal.getTexts('print'));
    expect(wineTerminal.getEvents('deal')).toEqual(linuxTerminal.getEvents('deal'));

    await engine.stop();
    await wineTerminal.run(['play', 1]);
    expect(wineTerminal.getTexts('print').at(-1)).toContain(
      'THIS PASS IS INCOMPLETE. The engine closed the connection',
    );
    expect((await attachProgram({ ...scenario, launch })).getTexts('print')).toEqual([
      expect.stringContaining('No engine answers'),
    ]);
  },
);
