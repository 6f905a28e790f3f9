import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage } from '../common/errors.ts';
import { getDataDirectory } from '../io/data-directory.ts';
import { toFileError } from '../io/file-error.ts';
import { getPackageVersion } from '../io/package-files.ts';
import { findStrategy, loadStrategy } from '../config/strategy-file.ts';
import { listTerminalPasswordPaths } from './bridge-password.ts';
import { checkCharts, checkEngine, type EngineAddress } from './check-engine.ts';
import { checkTerminal, type DiagnosticResult } from './check-terminal.ts';
import { findTerminals, type Terminal } from './find-terminals.ts';

export interface DoctorOptions {
  engine: EngineAddress;
  terminal?: string;
  strategy: string;
}

/** A check that throws gives a `FAIL` result, and the later checks still run. */
async function runCheck(
  name: string,
  check: () => string | DiagnosticResult[] | Promise<string | DiagnosticResult[]>,
): Promise<DiagnosticResult[]> {
  try {
    const result = await check();
    return typeof result === 'string' ? [{ status: 'ok', name, text: result }] : result;
  } catch (error) {
    return [{ status: 'FAIL', name, text: getErrorMessage(error) }];
  }
}

async function checkPackage(): Promise<string> {
  const major = parseInt(process.versions.node);
  const system = `Node ${process.versions.node}, ${process.platform} ${process.arch}`;
  if (major < 26) throw new Error(`${system} is too old. Install Node 26 or later.`);
  try {
    await import('zeromq');
  } catch (error) {
    const cause = getErrorMessage(error).split('\n')[0];
    throw new Error(`ZeroMQ does not load on ${system} (${cause}). Install Barwire again.`, { cause: error });
  }
  return `Version ${getPackageVersion()} on ${system}.`;
}

function checkDataDirectory(dataDirectory: string): string {
  try {
    mkdirSync(dataDirectory, { recursive: true });
    rmdirSync(mkdtempSync(join(dataDirectory, 'doctor-')));
  } catch (error) {
    throw toFileError('write', dataDirectory, error);
  }
  return dataDirectory;
}

/** Checks each component from this package to a live chart, and yields the results as they come. */
export async function* runDiagnostics({ engine, terminal, strategy }: DoctorOptions): AsyncGenerator<DiagnosticResult> {
  const dataDirectory = getDataDirectory();
  yield* await runCheck('Barwire', checkPackage);
  yield* await runCheck('Data folder', () => checkDataDirectory(dataDirectory));
  yield* await runCheck('Strategy', () => (loadStrategy(strategy), findStrategy(strategy)));

  let terminals: Terminal[] = [];
  yield* await runCheck('Terminal', () => ((terminals = findTerminals(terminal)), []));
  for (const foundTerminal of terminals)
    yield* await runCheck('Terminal', () => checkTerminal(foundTerminal, engine.host));

  const passwordPaths = listTerminalPasswordPaths(terminals);
  const results = await runCheck('Engine', () => checkEngine(engine, dataDirectory, passwordPaths));
  yield* results;
  if (results[0].status !== 'FAIL') yield* await runCheck('Live charts', () => checkCharts(dataDirectory));
}
