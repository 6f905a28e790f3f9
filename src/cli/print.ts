import { once } from 'node:events';
import { generateCsvChunks, type CsvCell } from '../io/csv-output.ts';

/** Terminals interpret control characters, and text from files or the wire may hold any. */
export const sanitizeText = (text: string): string => text.replace(/(?![\n\t])\p{Cc}/gu, '\uFFFD');

export function printWarning(text: string): void {
  console.error(`warning: ${sanitizeText(text)}`);
}

/** Prints an informational message to standard error. */
export function printNote(text: string): void {
  console.error(`note: ${sanitizeText(text)}`);
}

/** Prints lines that may quote text from files or the wire. */
export function printLines(...lines: string[]): void {
  for (const line of lines) console.log(sanitizeText(line).trimEnd());
}

const MIN_WRITE_LENGTH = 1 << 15;

/** Writes the concatenation of `sources` to standard output, buffered and with back-pressure. */
export async function writeStdout(...sources: Iterable<string>[]): Promise<void> {
  let buffer = '';
  for (const source of sources) {
    for (const text of source) {
      buffer += text;
      if (buffer.length < MIN_WRITE_LENGTH) continue;
      if (!process.stdout.write(buffer)) await once(process.stdout, 'drain');
      buffer = '';
    }
  }
  process.stdout.write(buffer);
}

/** Streams CSV to standard output. `rows` may reuse one array. */
export function printCsv(header: readonly string[], rows: Iterable<ArrayLike<CsvCell>>): Promise<void> {
  return writeStdout(generateCsvChunks(header, rows));
}

const NUMERIC_CELL = /^[-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?[%x]?$|^-?$/;

/** Prints aligned columns; a header is simply the first row. Numeric columns are aligned to the right. */
export function printTable(rows: readonly (readonly CsvCell[])[]): void {
  const texts = rows.map((row) => row.map((cell) => sanitizeText(String(cell ?? ''))));
  const widths: number[] = [];
  const isTextColumn: boolean[] = [];
  texts.forEach((row, index) =>
    row.forEach((text, column) => {
      widths[column] = Math.max(widths[column] ?? 0, text.length);
      isTextColumn[column] ||= index > 0 && !NUMERIC_CELL.test(text);
    }),
  );
  const padCell = (text: string, column: number): string =>
    isTextColumn[column] ? text.padEnd(widths[column]) : text.padStart(widths[column]);
  console.log(texts.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n'));
}
