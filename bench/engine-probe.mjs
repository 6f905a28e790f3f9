// Preloaded into the engine: delays each commit by COMMIT_DELAY_MS, as a slow disk does, and reports memory on request.
import process from 'node:process';
import { DatabaseSync } from 'node:sqlite';
import { BroadcastChannel, isMainThread } from 'node:worker_threads';

const commitDelayMs = Number(process.env.COMMIT_DELAY_MS);

const channel = new BroadcastChannel('memory');
channel.unref();

function measureBytesInUse() {
  // The second collection frees the buffers that the first found unreachable.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

if (isMainThread) {
  process.on('message', (pendingWorkerCount) => {
    let inUse = measureBytesInUse();
    channel.onmessage = ({ data }) => {
      inUse += data;
      if (--pendingWorkerCount === 0)
        process.send({ inUse: inUse / 2 ** 20, resident: process.memoryUsage.rss() / 2 ** 20 });
    };
    channel.postMessage('report');
  });
} else {
  channel.onmessage = ({ data }) => data === 'report' && channel.postMessage(measureBytesInUse());
}

if (isMainThread && commitDelayMs > 0) {
  const { prototype } = DatabaseSync;
  const { exec } = prototype;
  const sleepBuffer = new Int32Array(new SharedArrayBuffer(4));
  prototype.exec = function (sql) {
    if (sql === 'COMMIT') Atomics.wait(sleepBuffer, 0, 0, commitDelayMs);
    return exec.call(this, sql);
  };
}
