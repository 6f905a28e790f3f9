import { InvalidArgumentError, Option, type Command } from 'commander';
import { DEFAULT_ENDPOINT } from '../../bridge/endpoint.ts';
import type { EngineAddress } from '../../metatrader/check-engine.ts';
import { runDiagnostics, type DoctorOptions } from '../../metatrader/doctor.ts';
import { sanitizeText } from '../print.ts';

function parseEngineAddress(text: string): EngineAddress {
  const [, host = '127.0.0.1', port] = /^(?:tcp:\/\/)?(?:([\w.-]+|\[[\da-f:]+\]):)?(\d{1,5})$/i.exec(text) ?? [];
  if (!(Number(port) >= 1 && Number(port) <= 65_535))
    throw new InvalidArgumentError(`Write it as ${DEFAULT_ENDPOINT}.`);
  return { endpoint: `tcp://${host}:${port}`, host: host.replace(/[[\]]/g, ''), port: Number(port) };
}

export function registerCommand(command: Command): void {
  command
    .option('--terminal <dir>', "a terminal's data folder (default: every terminal that is found)")
    .addOption(
      new Option('--engine <endpoint>', 'where the engine listens')
        .argParser(parseEngineAddress)
        .default(parseEngineAddress(DEFAULT_ENDPOINT), DEFAULT_ENDPOINT),
    )
    .option('--strategy <name>', 'the strategy that the EA asks for', 'default')
    .action(async (options: DoctorOptions) => {
      let failureCount = 0;
      for await (const { status, name, text } of runDiagnostics(options)) {
        console.log(`${status.padEnd(7)}${name.padEnd(14)}${sanitizeText(text)}`);
        if (status === 'FAIL') failureCount++;
      }
      console.log(
        failureCount > 0 ? `\nFailures: ${failureCount}. Fix the first, then run this again.` : '\nNo failures.',
      );
      if (failureCount > 0) process.exitCode = 1;
    });
}
