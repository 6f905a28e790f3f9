import { describe, expect, onTestFinished, test } from 'vitest';
import { Dealer } from 'zeromq';
import { createDeal, createHello, withJournal } from '../support/engine.ts';
import { bars, LONG_POSITION, startLiveRun } from './live-fixture.ts';

describe("a run's status shows the latest position", () => {
  const time = bars.time(301);
  const createFill = (ticket, entry, side, lots, price = 1.2) => createDeal({ ticket, time, entry, side, lots, price });
  const createPing = (position) => ({ type: 'ping', position });

  test.each([
    ['an entry', {}, [createFill(1, 'in', 'buy', 0.1)], { position: 0.1, entryPrice: 1.2 }],
    [
      'a reversal',
      { position: -0.1, entryPrice: 1 },
      [createFill(1, 'out', 'buy', 0.1), createFill(2, 'in', 'buy', 0.1)],
      { position: 0.1, entryPrice: 1.2 },
    ],
    [
      'two partial fills',
      {},
      [createFill(1, 'in', 'buy', 0.1, 1), createFill(2, 'in', 'buy', 0.2, 1.3)],
      { position: 0.3, entryPrice: expect.closeTo(1.2, 9) },
    ],
    ['a partial close', { position: 0.3, entryPrice: 1 }, [createFill(1, 'out', 'sell', 0.1)], { position: 0.2 }],
    ['a ping', LONG_POSITION, [createPing(0)], { position: 0, entryPrice: 0 }],
    ['a ping that precedes its deal', {}, [createPing(0.1), createFill(1, 'in', 'buy', 0.1)], { position: 0.1 }],
    [
      'a ping that precedes its partial close',
      {},
      [createFill(1, 'in', 'buy', 0.3), createPing(0.2), createFill(2, 'out', 'sell', 0.1)],
      { position: 0.2 },
    ],
  ])('after %s, whether connected or not', async (_, account, messages, expected) => {
    const live = await startLiveRun();
    await live.sendBar(account);
    for (const message of messages) await live.send(message);
    expect(live.monitor.findRun(1)).toMatchObject(expected);
    await live.send({ type: 'bye', returning: true });
    expect(live.monitor.listRuns()).toMatchObject([{ link: 'silent', ...expected }]);
    await live.restartEngine();
    expect(live.monitor.findRun(1)).toMatchObject(expected);
    await live.sendHello();
    expect(live.monitor.findRun(1)).toMatchObject(expected);
    live.writeFile('thresholdOpen: 1');
    await live.monitor.reload(1);
    await live.restartEngine();
    expect(live.monitor.findRun(2)).toMatchObject(expected);
  });

  test.each([
    ['a restart', (live) => live.restartEngine().then(() => live.sendHello())],
    ['a second report', (live) => live.sendPing(-0.12)],
  ])('after excess volume is opened and closed, following %s', async (_, prepare) => {
    const live = await startLiveRun();
    await live.sendBar();
    await live.sendPing(-0.12);
    await prepare(live);
    await live.send(createFill(1, 'in', 'sell', 0.18));
    expect(live.monitor.findRun(1)).toMatchObject({ position: -0.3 });
    await live.send(createFill(2, 'out', 'buy', 0.18));
    expect(live.monitor.findRun(1)).toMatchObject({ position: -0.12 });
  });

  test('from a bar that follows a ping', async () => {
    const live = await startLiveRun();
    await live.sendPing(0.5);
    await live.sendBar(LONG_POSITION);
    await live.restartEngine();
    expect(live.monitor.findRun(1)).toMatchObject(LONG_POSITION);
  });
});

describe('tickets above 2^53', () => {
  const TICKETS = ['9007199254740992', '9007199254740993', '18446744073709551615'];

  test.each(['"', ''])('stay exact and distinct (quote: %j)', async (quote) => {
    const live = await startLiveRun();
    const socket = new Dealer({ linger: 0 });
    onTestFinished(() => socket.close());
    socket.connect(live.engine.endpoint);
    const sendRaw = async (message, digits) => {
      await socket.send(JSON.stringify({ id: 1, ...message }).replaceAll('"DIGITS"', quote + digits + quote));
      return JSON.parse(String(await socket.receive()));
    };
    await sendRaw(createHello({ strategy: 'mine' }));
    const message = createDeal({ ticket: 'DIGITS', positionId: 'DIGITS' });
    for (const digits of ['7', ...TICKETS, ...TICKETS])
      expect(await sendRaw(message, digits)).toMatchObject({ type: 'ack' });
    expect(await sendRaw(message, '18446744073709551617')).toMatchObject({ code: 'bad-message' });
    const { deals } = JSON.parse((await live.runCommand('log', '1', '--json')).stdout);
    expect(deals.map(({ ticket, positionId }) => [ticket, positionId])).toEqual([7, ...TICKETS].map((id) => [id, id]));
    expect((await live.runCommand('log', '1', '--deals')).stdout).toContain(`,${TICKETS[2]},${TICKETS[2]},`);
  });

  test('match the rounded tickets of journal 1 only for the same deal', async () => {
    const live = await startLiveRun();
    const rounded = JSON.stringify({ ...createDeal({ ticket: 2 ** 53 }), type: undefined });
    withJournal(live.directory, ({ file }) =>
      file.run(`INSERT INTO deals SELECT 1, 1000, seat, '${TICKETS[0]}', ? FROM runs`, rounded),
    );
    await live.send(createDeal({ ticket: TICKETS[1] }));
    await live.send(createDeal({ ticket: TICKETS[0], time: 1001 }));
    expect(live.monitor.getWindow(1, { count: 300 }).deals.map(({ time }) => time)).toEqual([1000, 1001]);
  });
});
