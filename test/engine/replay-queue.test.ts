import { expect, test } from 'vitest';
import { ReplayQueue } from '../../src/engine/replay-queue.ts';

test('replays run one by one, urgent ones first, and a failure does not stop the queue', async () => {
  const queue = new ReplayQueue();
  const steps = [];
  const enqueue = (name, isUrgent) =>
    queue.run(isUrgent, async () => {
      steps.push(`start ${name}`);
      await new Promise(setImmediate);
      steps.push(`end ${name}`);
      if (name === 'c') throw new Error('test failure');
    });
  const results = await Promise.allSettled([
    enqueue('a', false),
    enqueue('b', false),
    enqueue('c', true),
    enqueue('d', true),
  ]);
  expect(steps).toEqual(['a', 'c', 'd', 'b'].flatMap((name) => [`start ${name}`, `end ${name}`]));
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'fulfilled', 'rejected', 'fulfilled']);
});

test('after the first replay, those that are not urgent run two at a time', async () => {
  const queue = new ReplayQueue();
  const activeCounts = [];
  let activeCount = 0;
  const replay = async () => {
    activeCounts.push(++activeCount);
    await new Promise(setImmediate);
    activeCount--;
  };
  await Promise.all(Array.from({ length: 6 }, () => queue.run(false, replay)));
  expect(activeCounts).toEqual([1, 1, 2, 2, 2, 2]);
});
