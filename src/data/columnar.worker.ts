// Usage: node columnar.worker.js parquet|feather FILE. Prints the table as CSV, or an error message with exit code 1.
import { readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { zstdDecompressSync } from 'node:zlib';
import { getErrorMessage } from '../common/errors.ts';
import { generateCsvChunks, type CsvCell } from '../io/csv-output.ts';

interface Table {
  names: string[];
  columns: ArrayLike<unknown>[];
}

async function readParquet(path: string): Promise<Table> {
  const { asyncBufferFromFile, parquetMetadataAsync, parquetRead, parquetSchema } = await import('hyparquet');
  const { compressors } = await import('hyparquet-compressors');
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  const columns = names.map((): unknown[] => Array(Number(metadata.num_rows)));
  await parquetRead({
    file,
    metadata,
    compressors,
    onChunk({ columnName, columnData, rowStart }) {
      const column = columns[names.indexOf(columnName)];
      for (let index = 0; index < columnData.length; index++) column[rowStart + index] = columnData[index];
    },
  });
  return { names, columns };
}

async function readFeather(path: string): Promise<Table> {
  const { CompressionType, setCompressionCodec, tableFromIPC } = await import('@uwdata/flechette');
  const { decompressFrameSync } = await import('lz4-napi');
  const encode = (bytes: Uint8Array): Uint8Array => bytes;
  // Node may return a pooled buffer at any offset. The copy is aligned for typed arrays.
  const decodeLz4 = (bytes: Uint8Array): Uint8Array => new Uint8Array(decompressFrameSync(Buffer.from(bytes)));
  setCompressionCodec(CompressionType.LZ4_FRAME, { encode, decode: decodeLz4 });
  setCompressionCodec(CompressionType.ZSTD, { encode, decode: (bytes) => new Uint8Array(zstdDecompressSync(bytes)) });
  const table = tableFromIPC(new Uint8Array(readFileSync(path)), { useDate: true, useBigInt: true });
  return { names: table.names.map(String), columns: table.children.map((column) => column.toArray()) };
}

function toCell(value: unknown): CsvCell {
  if (typeof value === 'number') return value;
  if (value instanceof Date) return value.toJSON();
  // Lists and structures are not table cells, and the CSV reader takes no line break inside a cell.
  return typeof value === 'object' || value === undefined ? undefined : String(value).replace(/[\r\n\0]/g, ' ');
}

function* generateRows({ columns }: Table): Generator<CsvCell[]> {
  for (let index = 0; index < columns[0].length; index++) yield columns.map((column) => toCell(column[index]));
}

try {
  const [format, path] = process.argv.slice(2);
  const table = await (format === 'parquet' ? readParquet(path) : readFeather(path));
  // pandas stores an unnamed index under this name, and writes it to CSV with none.
  const header = table.names.map((name) => name.replace(/^__index_level_\d+__$/, ''));
  await pipeline(generateCsvChunks(header, generateRows(table)), process.stdout);
} catch (error) {
  console.error(getErrorMessage(error));
  process.exitCode = 1;
}
