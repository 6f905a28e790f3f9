import type { Journal } from '../persistence/journal.ts';

/** A journal table whose changes apply at once, and whose rows stay available while the journal fails. */
export class CachedTable<Value> {
  protected readonly journal: Journal;
  private readonly readRow: (key: string) => Value;
  private readonly writeRow: (key: string, value: Value) => void;
  protected readonly values = new Map<string, Value>();
  protected readonly unsavedKeys = new Set<string>();

  constructor(journal: Journal, readRow: (key: string) => Value, writeRow: (key: string, value: Value) => void) {
    this.journal = journal;
    this.readRow = readRow;
    this.writeRow = writeRow;
    journal.failoverListeners.add(() => this.values.forEach((value, key) => this.set(key, value)));
  }

  get(key: string): Value {
    try {
      // Read every time, since `barwire forget` changes rows from another process.
      if (!this.unsavedKeys.has(key)) this.values.set(key, this.readRow(key));
    } catch (error) {
      if (!this.values.has(key)) throw error;
    }
    return this.values.get(key) as Value;
  }

  /** The row joins the next commit. */
  set(key: string, value: Value): void {
    this.values.set(key, value);
    if (this.unsavedKeys.has(key)) return;
    this.unsavedKeys.add(key);
    const write = (): void => this.writeRow(key, this.get(key));
    this.journal.enqueue({ write, onDone: () => this.unsavedKeys.delete(key) }, false);
  }
}
