// The protocol between a search and its workers. Jobs and results read from Redis are validated.
import { Queue } from 'bullmq';
import * as z from 'zod';
import { InputError, getErrorMessage } from '../../common/errors.ts';
import type { RedisAddress } from './redis-address.ts';

export const QUEUE_NAME = 'barwire-trials';
/** Exists while any worker runs. BullMQ's own worker count needs CLIENT LIST, which many Redis users are denied. */
export const HEARTBEAT_KEY = 'barwire:worker-heartbeat';
const COMMAND_TIMEOUT_MS = 120_000;
const HOUR_SECONDS = 3600;
const ERROR_HINTS: [RegExp, string][] = [
  [/NOAUTH|WRONGPASS/, 'Set the correct password in BARWIRE_QUEUE_PASSWORD.'],
  [/NOPERM/, "Grant that permission in the Redis user's ACL."],
  [/\bOOM\b/, 'Raise its maxmemory, or use fewer bars.'],
];

export const trialJobSchema = z.object({
  version: z.string(),
  /** The search ID, which identifies the key of its study. */
  search: z.uuid(),
  /** The content hash of each plugin, by module path. */
  plugins: z.record(z.string(), z.string()),
  strategy: z.unknown(),
  candidates: z.array(z.array(z.object({ path: z.string(), value: z.unknown() }))),
  periods: z.array(z.object({ from: z.number(), to: z.number() })),
});

export type TrialJob = z.output<typeof trialJobSchema>;

/** Opens a connection that does not retry, so that a wrong address or password fails immediately. */
export async function openQueue(address: RedisAddress): Promise<Queue<TrialJob, unknown>> {
  const queue = new Queue<TrialJob, unknown>(QUEUE_NAME, {
    connection: {
      ...address.options,
      retryStrategy: () => null,
      commandTimeout: COMMAND_TIMEOUT_MS,
      disconnectTimeout: 100,
    },
    // Each event stores a copy of a job result, and no consumer reads the events.
    streams: { events: { maxLen: 10 } },
    // A search removes its own jobs. This expires those of a killed search.
    defaultJobOptions: { removeOnComplete: { age: HOUR_SECONDS }, removeOnFail: { age: HOUR_SECONDS } },
  });
  // The failing command rejects with the same error. Without a listener BullMQ prints the error object, which contains
  // the password after a failed AUTH.
  queue.on('error', () => {});
  try {
    await queue.waitUntilReady();
    return queue;
  } catch (error) {
    await queue.close().catch(() => {});
    throw toRedisError(address, error);
  }
}

export function toRedisError({ label, options }: RedisAddress, error: unknown): InputError {
  const message = getErrorMessage(error) || ((error as NodeJS.ErrnoException).code ?? 'no response');
  const cause = (options.password ? message.replaceAll(options.password, '***') : message).replace(/\.$/, '');
  const hint =
    ERROR_HINTS.find(([pattern]) => pattern.test(message))?.[1] ??
    'Check that it is running, and that this machine can reach it.';
  return new InputError(`Cannot use Redis at ${label}: ${cause}. ${hint}`, { code: 'redis-error' });
}
