import { expect, test } from 'vitest';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import {
  createBarRequest,
  connectClient,
  createDeal,
  startTestEngine,
  createHello,
  withJournal,
  SPEC,
} from '../support/engine.ts';

const bars = madeUpBars({ count: 2, seed: 1 });

test('a client may write fields in other forms than the EA does, and they mean the same', async () => {
  const { endpoint, directory } = await startTestEngine();
  const client = connectClient(endpoint);
  const account = { server: 'Demo-Server', login: 1001 };
  const spec = { ...SPEC, swapMode: 1 };
  const alternativeHello = createHello({ account, instance: 12, magic: '7', overrides: undefined, spec });
  expect(await client.request(alternativeHello)).toMatchObject({ run: '1' });
  expect(await client.request(createBarRequest(bars, 0, { trading: 0 }))).toMatchObject({ type: 'signal' });
  await client.request(createDeal({ ticket: '1', side: 'long', cause: 3 }));
  await client.request(createDeal({ ticket: 1 }));
  await client.request(createDeal({ ticket: 2, side: 'long', entry: 'out' }));
  withJournal(directory, ({ read }) => {
    expect(read.getRun(1).instrument.spec.swapMode).toBe('points');
    expect(read.listDecisionsBefore(1, 1)).toMatchObject([{ account: { trading: false } }]);
    expect(read.listDeals(1)).toMatchObject([{ side: 'buy', cause: '3' }, { side: 'sell' }]);
  });
  expect(await client.request(createHello({ instance: '12' }))).toMatchObject({ run: '1' });
  expect(await client.request(createHello({ account: 1001 }))).toMatchObject({ run: '2' });
  expect(await client.request(createHello({ account: { login: 1001 } }))).toMatchObject({ code: 'bad-message' });
});
