import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import { escapeControlCharacters } from '../../common/format.ts';
import { InputError } from '../../common/errors.ts';
import { formatChartName } from '../../engine/run-log.ts';
import {
  DEAL_HEADER,
  formatOptionalTime,
  generateSignalRows,
  getSignalHeader,
  RUN_HEADER,
  serializeDealRow,
  serializeRunRow,
} from '../../engine/run-tables.ts';
import { Timeline } from '../../engine/timeline.ts';
import { formatCsvLine, type CsvCell } from '../../io/csv-output.ts';
import { getDataDirectory } from '../../io/data-directory.ts';
import { isEngineRunning } from '../../io/directory-lock.ts';
import { hasJournal } from '../../persistence/journal-file.ts';
import { ENDING_FORMAT, SPEC_FORMAT } from '../../persistence/journal-format.ts';
import type { JournalReader, TimeRange } from '../../persistence/journal-reader.ts';
import type { Journal } from '../../persistence/journal.ts';
import type { RunRecord } from '../../strategy/run-record.ts';
import { streamJsonArray } from '../../reporting/json/json-stream.ts';
import { createShutdownSignal } from '../shutdown-signal.ts';
import { parseStartDateOption, parseEndDateOption } from '../option-parsers.ts';
import { printNote, printCsv, printTable, writeStdout } from '../print.ts';
import { withJournal } from '../with-journal.ts';

interface Options extends TimeRange {
  follow?: boolean;
  csv?: boolean;
  json?: boolean;
  deals?: boolean;
}

const POLL_INTERVAL_MS = 250;
/** The number of earlier signals that `--follow` starts with. */
const TAIL_SIGNAL_COUNT = 10;

export function registerCommand(command: Command): void {
  command
    .argument('[run]', 'its number; without one, the runs are listed')
    .option('--from <date>', "first day, on the broker's clock", parseStartDateOption)
    .option('--to <date>', 'last day, included', parseEndDateOption)
    .addOption(new Option('-f, --follow', 'keep printing new entries').conflicts(['json', 'deals', 'to']))
    .addOption(new Option('--csv', 'a row for each signal, or for each run').conflicts('json'))
    .addOption(new Option('--deals', "the run's deals as CSV").conflicts('json'))
    .option('--json', 'the run with its strategy, signals, deals and events, or the list of runs')
    .action(async (id: string | undefined, options: Options) => {
      if ((options.from ?? 0) > (options.to ?? Infinity)) {
        throw new InputError('--from is later than --to. Swap them.', { code: 'invalid-date-range' });
      }
      if (id !== undefined) return withJournal((journal) => printRun(journal, journal.read.getRun(id), options));
      if (options.follow || options.deals || options.from !== undefined || options.to !== undefined) {
        const message = 'That option needs a run, as in "barwire log 3". "barwire log" alone lists the runs.';
        throw new InputError(message, { code: 'missing-run' });
      }
      return printRunList(hasJournal(getDataDirectory()) ? await withJournal(readRunRows) : [], options);
    });
}

function readRunRows({ read }: Journal): CsvCell[][] {
  const isRunning = isEngineRunning(getDataDirectory());
  const runs = read.listRuns().reverse();
  return runs.map((run) => serializeRunRow(read, run, isRunning));
}

async function printRunList(rows: CsvCell[][], { csv, json }: Options): Promise<void> {
  if (csv) return printCsv(RUN_HEADER, rows);
  if (json) return writeStdout(streamJsonRows(RUN_HEADER, rows), ['\n']);
  if (rows.length === 0) {
    return printNote(`There are no runs in ${getDataDirectory()} yet. Start "barwire serve" and attach the EA.`);
  }
  const escapeCell = (cell: CsvCell): CsvCell => (typeof cell === 'string' ? escapeControlCharacters(cell) : cell);
  printTable([RUN_HEADER, ...rows.map((row) => row.map(escapeCell))]);
}

async function printRun(journal: Journal, run: RunRecord, options: Options): Promise<void> {
  const { read } = journal;
  const range = { from: options.from, to: options.to };
  if (run.mode === 'optimization') printNote(`Run ${run.id} is an optimisation pass, which keeps no signals or deals.`);
  if (options.json) return writeStdout(streamRunJson(read, run, range));
  if (options.deals) return printCsv(DEAL_HEADER, read.listDeals(run.id, range).map(serializeDealRow));
  if (options.follow) return followRun(journal, run, options);
  if (options.csv) return printCsv(getSignalHeader(read, run), generateSignalRows(read, run, range));
  await writeStdout([formatHeading(run)], formatTimeline(new Timeline(read, run.id, range)));
}

/** Continues with a successor, and returns when a test ends. */
async function followRun({ file, read }: Journal, firstRun: RunRecord, { csv, from }: Options): Promise<void> {
  const shutdownSignal = createShutdownSignal();
  const beforeTail = read.listDecisionsBefore(firstRun.id, TAIL_SIGNAL_COUNT + 1)[TAIL_SIGNAL_COUNT];
  from ??= beforeTail && !csv ? beforeTail.signal.barTime + 1 : 0;
  let lastHeader = '';
  for (let run = firstRun; ; run = read.getRun(run.ending?.successor ?? run.id)) {
    const header = csv ? `${formatCsvLine(getSignalHeader(read, run))}\n` : formatHeading(run);
    if (header !== lastHeader) await writeStdout([(lastHeader = header)]);
    const readNewLines = csv
      ? createCsvReader(read, run, from)
      : formatTimeline.bind(null, new Timeline(read, run.id, { from }));
    for (let version = NaN; run.state !== 'replaced' || Number.isNaN(version); await sleep(POLL_INTERVAL_MS)) {
      if (shutdownSignal.aborted) return;
      if (version === file.dataVersion) continue;
      version = file.dataVersion;
      run = read.getRun(run.id);
      await writeStdout(readNewLines());
      if (run.mode !== 'live' && run.state === 'ended') return;
    }
  }
}

/** Each call of the result yields the rows that are new since the last. */
function createCsvReader(read: JournalReader, run: RunRecord, from: number): () => Iterable<string> {
  return function* () {
    const to = read.listDecisionsBefore(run.id, 1)[0]?.signal.barTime ?? 0;
    for (const row of generateSignalRows(read, run, { from, to })) yield `${formatCsvLine(row)}\n`;
    from = Math.max(from, to + 1);
  };
}

function formatHeading(run: RunRecord): string {
  const heading = `Run ${run.id}: ${formatChartName(run)}, ${run.mode}, account ${run.account}, magic ${run.magic}`;
  return `${escapeControlCharacters(heading)}\n`;
}

function* formatTimeline(timeline: Timeline): Generator<string> {
  for (const { time, kind, text } of timeline.readNewEntries()) {
    yield `${(formatOptionalTime(time) ?? '').padEnd(19)}  ${kind.padEnd(7)}  ${escapeControlCharacters(text)}\n`;
  }
}

/** The format of `barwire log RUN --json`. Its keys and their order are public. */
function* streamRunJson(read: JournalReader, run: RunRecord, range: TimeRange): Generator<string> {
  const summary = {
    ...toJsonRow(RUN_HEADER, serializeRunRow(read, run, isEngineRunning(getDataDirectory()))),
    engineVersion: run.engineVersion,
    predecessor: run.predecessor,
    ending: run.ending && ENDING_FORMAT.serialize(run.ending),
    spec: SPEC_FORMAT.serialize(read.getInstrument(run).spec),
  };
  const events = read.listEvents(run.id, range).map(({ barTime, happenedAt, kind, text }) => ({
    time: formatOptionalTime(barTime),
    happenedAt: new Date(happenedAt).toISOString(),
    kind,
    text,
  }));
  yield `${JSON.stringify({ run: summary, strategy: read.getStrategy(run.id), events }).slice(0, -1)},"deals":`;
  yield* streamJsonRows(DEAL_HEADER, read.listDeals(run.id, range).map(serializeDealRow));
  yield ',"signals":';
  yield* streamJsonRows(getSignalHeader(read, run), generateSignalRows(read, run, range));
  yield '}\n';
}

function streamJsonRows(header: readonly string[], rows: Iterable<CsvCell[]>): Iterable<string> {
  return streamJsonArray(rows, (row) => toJsonRow(header, row));
}

function toJsonRow(header: readonly string[], row: CsvCell[]): Record<string, CsvCell> {
  return Object.fromEntries(header.map((name, column) => [name, row[column] ?? null]));
}
