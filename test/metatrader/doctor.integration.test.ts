import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectClient, createHello, spawnEngine } from '../support/engine.ts';
import { createMockMachine, writeTestFile, encodeUtf16 } from './mock-machine.ts';

const PROGRAMS = ['Experts/Barwire/Barwire', 'Experts/Barwire/BarwireTester'];

async function createInstalledMachine() {
  const machine = createMockMachine();
  const terminal = machine.addTerminal('Broker MT5');
  await machine.run(['install']);
  for (const name of PROGRAMS) writeTestFile(join(terminal, 'MQL5', `${name}.ex5`));
  return {
    ...machine,
    terminal,
    doctor: (endpoint, ...args) => machine.run(['doctor', '--engine', endpoint, ...args]),
  };
}

/** A server of another kind, on a port of its own. */
async function startWebServer() {
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .end('HTTP/1.1 400 Bad Request\r\n\r\n'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `tcp://127.0.0.1:${server.address().port}`;
}

test('a complete installation passes, from the files to a connected chart', async () => {
  const { data, terminal, doctor } = await createInstalledMachine();
  writeTestFile(
    join(terminal, 'Config/common.ini'),
    encodeUtf16('[Common]\r\nEnabled=1\r\n[Experts]\r\nWebRequest=1\r\nEnabled=0\r\n'),
  );
  writeTestFile(
    join(terminal, 'MQL5/logs/20240105.log'),
    encodeUtf16('AB\t0\t09:30:00.120\tBarwire (EURUSD,H1)\tBarwire: Hello.\r\n'),
  );
  const { endpoint } = await spawnEngine(data);
  expect((await doctor(endpoint)).stdout).toMatch(/^check +Live charts +None yet/m);

  const password = readFileSync(join(data, 'bridge-password'), 'utf8').trim();
  await connectClient(endpoint, { password }).request(createHello());
  const { code, stdout } = await doctor(endpoint);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^ok +Allowed list/m);
  expect(stdout).toMatch(/^check +Algo Trading +Off when last saved/m);
  expect(stdout).toMatch(/EA last said +Hello. \(2024-01-05 09:30:00\)/);
  expect(stdout).toMatch(/^ok +Engine +Version/m);
  expect(stdout).toMatch(/^ok +Live charts +EURUSD H1 on Demo-Server:1001 .* is connected/m);
});

test('each failed check is named with its fix, and the later ones are still checked', async () => {
  const { data, terminal, doctor } = await createInstalledMachine();
  writeTestFile(join(data, 'strategies/mine.yaml'), 'tresholdOpen: 5');
  rmSync(join(terminal, 'MQL5', `${PROGRAMS[0]}.ex5`));
  const engine = await spawnEngine(data);
  await engine.stop();
  const first = await doctor(engine.endpoint, '--strategy', 'mine');
  expect(first.code).toBe(1);
  expect(first.stdout).toMatch(/^FAIL +Strategy .*thresholdOpen/ms);
  expect(first.stdout).toMatch(/^FAIL +Compiled +Not yet: Barwire.mq5.*F7/m);
  expect(first.stdout).toMatch(/^FAIL +Engine +Nothing listens.*barwire serve/m);

  rmSync(join(terminal, 'MQL5/Include/Barwire/Json.mqh'));
  const second = await doctor(await startWebServer());
  expect(second.stdout).toMatch(/^FAIL +EA files +Missing: Json.mqh. Run "barwire install"/m);
  expect(second.stdout).toMatch(/^FAIL +Engine .*is not a Barwire engine/m);
});

test("the password is tried from the EA's own file, and never shown", async () => {
  const { data, terminal, doctor } = await createInstalledMachine();
  const { endpoint } = await spawnEngine(data, { env: { BARWIRE_PASSWORD: 'open sesame' } });
  const file = join(terminal, '../Common/Files/barwire-password.txt');
  rmSync(file);
  expect((await doctor(endpoint)).stdout).toContain(
    `asks for a password. Put the one that "serve" was given in ${file}`,
  );
  writeTestFile(file, 'open barley');
  const wrong = await doctor(endpoint);
  expect(wrong.stdout).toMatch(/^FAIL +Engine +It refused the password/m);
  writeTestFile(file, '\uFEFFopen sesame\r\n');
  const right = await doctor(endpoint);
  expect([right.code, right.stdout]).toEqual([0, expect.stringContaining('accepts the password')]);
  expect(JSON.stringify([wrong, right])).not.toMatch(/sesame|barley/);
});

test('a password mismatch names both files, whether or not the engine runs', async () => {
  const { data, terminal, doctor } = await createInstalledMachine();
  const terminalPath = writeTestFile(join(terminal, '../Common/Files/barwire-password.txt'), 'another password');
  const explanation = `${terminalPath} differs from the engine's in ${join(data, 'bridge-password')}`;
  const { endpoint, stop } = await spawnEngine(data);
  expect(await doctor(endpoint)).toMatchObject({ code: 1, stdout: expect.stringContaining(explanation) });
  await stop();
  expect((await doctor(endpoint)).stdout).toContain(explanation);
});

test('an engine that was started before install needs a restart', async () => {
  const { doctor } = await createInstalledMachine();
  const { endpoint } = await spawnEngine();
  expect(await doctor(endpoint)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^check +Password .*Restart/m),
  });
});
