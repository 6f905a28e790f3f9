import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { Dealer } from 'zeromq';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { createTempDirectory } from '../support/cli.ts';
import { createBarRequest, connectClient, createHello, createHistory, spawnEngine } from '../support/engine.ts';

const bars = madeUpBars({ count: 20_000, seed: 3 });
const PRELOAD = pathToFileURL(join(import.meta.dirname, 'record-peak-memory.mjs')).href;
const createPing = (padding) => Buffer.from(JSON.stringify({ type: 'ping', padding, id: 1 }));

test.each([
  ['0.9 MB pings', 1, 1500, createPing('x'.repeat(900_000))],
  ['0.9 MB pings that are slow to parse', 1, 200, createPing(Array(300_000).fill({}))],
  ['15 MB messages', 1, 100, createPing('x'.repeat(15_000_000))],
  ['15 MB messages on 8 connections', 8, 12, createPing('x'.repeat(15_000_000))],
  ['small pings', 1, 100_000, createPing('')],
])(
  'a client that sends %s and reads no reply costs bounded memory and delay',
  async (name, socketCount, messageCount, message) => {
    const memoryFile = join(createTempDirectory(), 'peak-memory');
    const engine = await spawnEngine(undefined, { node: ['--import', PRELOAD], env: { PEAK_MEMORY_FILE: memoryFile } });
    const readPeakMegabytes = async () => (await sleep(300), Number(readFileSync(memoryFile, 'utf8')));
    const client = connectClient(engine.endpoint);
    await client.request(createHello());
    await client.request(createHistory(bars, 0, 300));
    const idleMegabytes = await readPeakMegabytes();

    async function sendFlood() {
      const socket = new Dealer({ linger: 0, sendHighWaterMark: message.length > 1000 ? 4 : 1000 });
      onTestFinished(() => socket.close());
      socket.connect(engine.endpoint);
      for (let count = 0; count < messageCount; count++) await socket.send(message);
    }
    let endTime = Infinity;
    const flood = Promise.all(Array.from({ length: socketCount }, sendFlood)).finally(
      () => (endTime = Date.now() + 500),
    );
    let maxDelayMs = 0;
    for (let index = 300; Date.now() < endTime; index++) {
      const startTime = performance.now();
      expect(await client.request(createBarRequest(bars, index))).toMatchObject({ type: 'signal' });
      maxDelayMs = Math.max(maxDelayMs, performance.now() - startTime);
      await sleep(10);
    }
    await flood;
    const growthMegabytes = (await readPeakMegabytes()) - idleMegabytes;
    console.log(`${name}: peak memory +${growthMegabytes} MB, longest delay ${Math.round(maxDelayMs)} ms`);
    // libzmq holds one queued and one incoming message a connection. The rest awaits garbage collection.
    expect.soft(growthMegabytes).toBeLessThan(400 + socketCount * 32);
    expect(maxDelayMs).toBeLessThan(2000);
  },
);
