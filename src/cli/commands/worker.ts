import type { Command } from 'commander';
import { serveQueue } from '../../research/queue/queue-worker.ts';
import { parseRedisAddress } from '../../research/queue/redis-address.ts';
import { createShutdownSignal } from '../shutdown-signal.ts';
import { printNote } from '../print.ts';
import { createThreadsOption } from '../search-options.ts';

interface Options {
  queue: string;
  threads: number;
  allowPlugin?: string[];
}

export function registerCommand(command: Command): void {
  command
    .requiredOption('--queue <address>', 'the Redis server, as in redis://192.168.1.20:6379')
    .addOption(createThreadsOption())
    .option('--allow-plugin <file...>', "let jobs run this machine's copy of a plugin; may be repeated")
    .action(runCommand);
}

async function runCommand({ queue, threads, allowPlugin = [] }: Options): Promise<void> {
  const address = parseRedisAddress(queue, process.env.BARWIRE_QUEUE_PASSWORD);
  await serveQueue({ address, threads, allowedPlugins: allowPlugin, signal: createShutdownSignal(), log: printNote });
}
