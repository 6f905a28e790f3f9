import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Dealer } from 'zeromq';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import {
  createBarRequest,
  connectClient,
  createDeal,
  startTestEngine,
  createHello,
  createHistory,
  withJournal,
  spawnEngine,
} from '../support/engine.ts';

const [FIRST_SIGNAL_INDEX, SIGNAL_COUNT, BAD_PER_SIGNAL] = [300, 100, 100];
const bars = madeUpBars({ count: FIRST_SIGNAL_INDEX + SIGNAL_COUNT + 50, seed: 3 });
const INPUTS = { overrides: 'limits.dailyLoss.percent=5' };

const toFrames = (message) => [JSON.stringify({ id: 1, ...message })];
/** As an EA would print it: JSON.stringify cannot. */
const toRawFrames = (message, raw) => [toFrames(message)[0].replace('"RAW"', raw)];
const notNumber = fc.constantFrom(
  'NaN',
  'Infinity',
  '-inf',
  '1e999',
  '-1e999',
  'null',
  '"1.1"',
  '[]',
  '{}',
  'true',
  '',
);
const validMessage = fc.constantFrom(
  (barIndex) => createBarRequest(bars, barIndex),
  (barIndex) => createHistory(bars, barIndex, barIndex + 3),
  () => createDeal(),
  () => createHello(INPUTS),
);

/** Each makes the frames of a message that must be refused, given the index of the bar that the run expects. */
const badMessage = fc.oneof(
  { weight: 100, arbitrary: fc.uint8Array({ maxLength: 300 }).map((bytes) => () => [bytes]) },
  { weight: 100, arbitrary: fc.json().map((json) => () => [json]) },
  { weight: 50, arbitrary: fc.jsonValue().map((type) => () => toFrames({ type: [type] })) },
  {
    weight: 20,
    arbitrary: validMessage.map((createMessage) => (barIndex) => ['', ...toFrames(createMessage(barIndex))]),
  },
  {
    weight: 100,
    arbitrary: fc
      .tuple(validMessage, fc.nat(80))
      .map(([createMessage, end]) => (barIndex) => [toFrames(createMessage(barIndex))[0].slice(0, end)]),
  },
  {
    weight: 200,
    arbitrary: fc
      .tuple(validMessage, fc.nat(), fc.constantFrom(undefined, null, [[]], {}, -1e300))
      .map(([createMessage, fieldIndex, value]) => (barIndex) => {
        const fields = [...Object.keys(createMessage(barIndex)), 'id'].filter((field) => field !== 'overrides');
        return toFrames({ ...createMessage(barIndex), [fields[fieldIndex % fields.length]]: value });
      }),
  },
  {
    weight: 150,
    arbitrary: fc.tuple(fc.nat(7), notNumber, fc.boolean()).map(([field, raw, isHistory]) => (barIndex) => {
      const message = isHistory ? createHistory(bars, barIndex, barIndex + 5) : createBarRequest(bars, barIndex);
      (message.bar ?? message.bars[4])[field] = 'RAW';
      return toRawFrames(message, raw);
    }),
  },
  {
    weight: 100,
    arbitrary: fc.tuple(fc.constantFrom('equity', 'balance', 'position', 'nextTime', 'tickValue'), notNumber).map(
      ([field, raw]) =>
        (barIndex) =>
          toRawFrames(createBarRequest(bars, barIndex, { [field]: 'RAW' }), raw),
    ),
  },
  {
    weight: 80,
    arbitrary: fc
      .integer({ min: 1, max: 40 })
      .map((skip) => (barIndex) => toFrames(createBarRequest(bars, barIndex + skip, { equity: 1 }))),
  },
  {
    weight: 40,
    arbitrary: fc
      .integer({ min: 1, max: 200 })
      .map((back) => (barIndex) => toFrames(createHistory(bars, barIndex - back, barIndex + 2))),
  },
  {
    weight: 40,
    arbitrary: fc.constant((barIndex) =>
      toFrames({
        ...createHistory(bars, barIndex, barIndex + 4),
        bars: createHistory(bars, barIndex, barIndex + 4).bars.reverse(),
      }),
    ),
  },
  {
    weight: 15,
    arbitrary: fc
      .string({ maxLength: 30 })
      .map((suffix) => () => toFrames(createHello({ overrides: `no${suffix}=1` }))),
  },
  {
    weight: 3,
    arbitrary: fc.constant((barIndex) =>
      toFrames({ ...createBarRequest(bars, barIndex), padding: 'x'.repeat(1_100_000) }),
    ),
  },
  { weight: 2, arbitrary: fc.constant(() => ['['.repeat(200_000) + ']'.repeat(200_000)]) },
);

function connectRawSocket(endpoint) {
  const socket = new Dealer({ linger: 0, receiveTimeout: 60_000 });
  onTestFinished(() => socket.close());
  socket.connect(endpoint);
  return {
    socket,
    /** Sends all, and then takes one reply for each. */
    async sendAll(messages) {
      for (const frames of messages) await socket.send(frames);
      const replies = [];
      while (replies.length < messages.length) replies.push(JSON.parse(String(await socket.receive())));
      return replies;
    },
  };
}

test('10,000 bad messages each get an error, and change no signal of their own run or another', async () => {
  const badMessages = await fc.sample(badMessage, { seed: 1, numRuns: SIGNAL_COUNT * BAD_PER_SIGNAL });
  const engine = await spawnEngine();
  const [target, unregisteredClient] = [connectRawSocket(engine.endpoint), connectRawSocket(engine.endpoint)];
  const otherClient = connectClient(engine.endpoint);
  const referenceEngine = await startTestEngine();
  const referenceClient = connectClient(referenceEngine.endpoint);
  const sendValid = (message, other = message) =>
    Promise.all([target.sendAll([toFrames(message)]), referenceClient.request(message)]).then(() =>
      otherClient.request(other),
    );
  // On another account, since a decision records the positions of its account's other charts.
  await sendValid(createHello(INPUTS), createHello({ ...INPUTS, account: 'Demo-Server:2002' }));
  await sendValid(createHistory(bars, 0, FIRST_SIGNAL_INDEX));

  const codes = new Set();
  for (let barIndex = FIRST_SIGNAL_INDEX; barIndex < FIRST_SIGNAL_INDEX + SIGNAL_COUNT; barIndex++) {
    const messages = badMessages.splice(0, BAD_PER_SIGNAL).map((createMessage) => createMessage(barIndex));
    const replies = [
      ...(await target.sendAll(messages.slice(10))),
      ...(await unregisteredClient.sendAll(messages.slice(0, 10))),
    ];
    expect(replies.filter(({ type, message }) => type !== 'error' || !message)).toEqual([]);
    for (const { code } of replies) codes.add(code);
    await sendValid(createBarRequest(bars, barIndex));
  }
  expect([...codes].sort()).toEqual([
    'bad-bar',
    'bad-message',
    'bad-protocol',
    'bad-strategy',
    'gap',
    'limit',
    'no-run',
  ]);

  // A frame too large to read costs its sender the connection, and nobody else anything.
  await unregisteredClient.socket.send(Buffer.alloc(20 << 20));
  await sendValid(createBarRequest(bars, FIRST_SIGNAL_INDEX + SIGNAL_COUNT));

  const readRecords = (directory, run) =>
    withJournal(directory, ({ read }) => [
      [...read.iterateDecisions(run)],
      read.getSegment(run, 0, 1000),
      read.listDeals(run),
    ]);
  const expected = readRecords(referenceEngine.directory, 1);
  expect(expected[0]).toHaveLength(SIGNAL_COUNT + 1);
  expect(readRecords(engine.data, 1)).toEqual(expected);
  expect(readRecords(engine.data, 2)).toEqual(expected);
  expect(withJournal(engine.data, ({ read }) => read.listRuns())).toHaveLength(2);
  expect(engine.stderr().match(/Refused/g).length).toBeLessThanOrEqual(20);
});
