// Preloaded into the engine: keeps its peak resident memory, in MB, in the file PEAK_MEMORY_FILE.
import process from 'node:process';
import { setInterval } from 'node:timers';
import { renameSync, writeFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

function writePeakMemory() {
  const path = process.env.PEAK_MEMORY_FILE;
  writeFileSync(`${path}.part`, String(Math.round(process.resourceUsage().maxRSS / 1024)));
  renameSync(`${path}.part`, path);
}

if (isMainThread) setInterval(writePeakMemory, 100).unref();
