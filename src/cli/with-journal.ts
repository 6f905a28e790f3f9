import { getDataDirectory } from '../io/data-directory.ts';
import { JournalFile } from '../persistence/journal-file.ts';
import { Journal } from '../persistence/journal.ts';

/** Opens the data directory's journal for one command, whether or not an engine is writing it. */
export async function withJournal<Result>(action: (journal: Journal) => Result | Promise<Result>): Promise<Result> {
  const journal = new Journal(JournalFile.openExisting(getDataDirectory()));
  try {
    return await action(journal);
  } finally {
    journal.close();
  }
}
