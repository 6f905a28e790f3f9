// The public CSV files of `cluster` and `reduce`.
import { generateCsvChunks, formatCsvLine, type CsvCell } from '../../io/csv-output.ts';
import { formatTime } from '../../market/time.ts';
import type { Matrix } from '../../math/matrix.ts';
import type { Reduction } from '../../models/regression/reduced-regression.ts';
import type { ClusterOutput } from '../../research/studies/cluster-study.ts';
import type { ReductionOutput } from '../../research/studies/reduction-study.ts';
import type { OriginalRows, SourceColumns } from '../../research/studies/source-columns.ts';

/** The first column: the time, or the 1-based row number if the source has no times. */
export function getKeyColumn(source: SourceColumns): { name: string; getValue(row: number): string | number } {
  const { times, firstRow } = source;
  return times
    ? { name: 'time', getValue: (row) => formatTime(times[row]) }
    : { name: 'row', getValue: (row) => firstRow + row + 1 };
}

/** The content of one file per cluster. */
export function formatClusterCsvs(output: ClusterOutput, source: SourceColumns, originals: OriginalRows): string[] {
  const { study, rows } = output;
  const key = getKeyColumn(source);
  const files = study.clusters.map(() => `${formatCsvLine([key.name, ...originals.names])}\n`);
  let row = -source.firstRow;
  let member = 0;
  for (const values of originals.rows) {
    if (row === rows.sourceIndexes[member]) {
      files[study.members.clusters[member++]] += `${formatCsvLine([key.getValue(row), ...values])}\n`;
    }
    row++;
  }
  return files;
}

export function formatReducedCsv(
  method: Reduction,
  reduced: Matrix,
  { study, rows, targets }: ReductionOutput,
  source: SourceColumns,
): Iterable<string> {
  const key = getKeyColumn(source);
  const names = method === 'none' ? study.inputs : Array.from(reduced.row(0), (_, index) => `${method}${index + 1}`);
  const lines = rows.sourceIndexes.entries().map(([row, sourceRow]): CsvCell[] => {
    const partition = row < study.trainRows ? 'train' : row < reduced.rows - study.testRows ? 'gap' : 'test';
    return [key.getValue(sourceRow), partition, ...reduced.row(row), targets[row]];
  });
  return generateCsvChunks([key.name, 'part', ...names, 'target'], lines);
}
