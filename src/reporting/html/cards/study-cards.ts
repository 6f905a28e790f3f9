import type { StudySubject } from '../../../research/studies/study-results.ts';
import type { Block, Card } from '../../view-model/blocks.ts';

/** The input columns of a cluster or reduction study, and the dropped ones. */
export function createInputsCard({ inputs, inputUnits, droppedColumns }: StudySubject): Card {
  const droppedTable: Block = {
    kind: 'table',
    columns: [
      { title: 'Dropped column', format: 'text' },
      { title: 'Reason', format: 'text' },
    ],
    rows: droppedColumns.map(({ name, reason }) => [name, reason]),
  };
  return {
    title: 'Inputs',
    note: inputUnits,
    blocks: [{ kind: 'code', text: inputs.join(', ') }, ...(droppedColumns.length > 0 ? [droppedTable] : [])],
  };
}
