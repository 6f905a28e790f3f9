import { existsSync, mkdirSync, renameSync, rmSync, statSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { backup, type DatabaseSync, type StatementSync } from 'node:sqlite';
import { InputError } from '../common/errors.ts';
import { createDamageError, openDatabase, runTransaction, withDatabaseErrors } from '../io/database.ts';
import { LOCK_FILE_NAME, acquireDirectoryLock } from '../io/directory-lock.ts';
import { JOURNAL_MIGRATIONS } from './journal-schema.ts';

export type SqlValue = string | number | Buffer | null;

const JOURNAL_FILE_NAME = 'journal.db';
const FILE_SUFFIXES = ['', '-wal', '-shm'];
const MIN_PAGE_BYTES = 512;
const WAL_FRAME_HEADER_BYTES = 24;

/** Checking a larger journal would delay every start by seconds, so its damage is reported where it is read. */
const MAX_CHECKED_BYTES = 256 << 20;

/** The journal's SQLite file. Every error is an `InputError` that names it. */
export class JournalFile {
  /** Changes in a failover. */
  path: string;
  private database: DatabaseSync;
  private readonly statements = new Map<string, StatementSync>();
  /** Of the open files, by `FILE_SUFFIXES`. Only the engine monitors them. */
  private fileStats?: (Stats | undefined)[];
  /** Lasts until a failover: reads could be wrong, and writes would add to the damage. */
  private truncationError?: InputError;
  private releaseLock?: () => void;
  private readonly directory: string;
  /** Fixed until a failover succeeds, so that retries on a full disk create one directory. */
  private recoveryName?: string;

  private constructor(path: string, checkIntegrity = false) {
    this.path = path;
    this.directory = dirname(path);
    this.database = this.connect(checkIntegrity);
  }

  /** For commands that read what an engine has written, or is writing. */
  static openExisting(directory: string): JournalFile {
    if (hasJournal(directory)) return new JournalFile(join(directory, JOURNAL_FILE_NAME));
    throw new InputError(
      `There is no journal in ${directory}. Run "barwire serve" first, or name its data directory with --data.`,
      { code: 'no-journal' },
    );
  }

  /** For the engine, which holds the directory's lock. */
  static openForEngine(directory: string): JournalFile {
    const path = join(directory, JOURNAL_FILE_NAME);
    const file = new JournalFile(path, hasJournal(directory) && statSync(path).size <= MAX_CHECKED_BYTES);
    file.startMonitoring();
    return file;
  }

  static openInMemory(): JournalFile {
    return new JournalFile(':memory:');
  }

  selectRows<Row extends unknown[]>(sql: string, ...values: SqlValue[]): Row[] {
    return this.withErrors(() => this.prepare(sql).all(...values) as unknown as Row[]);
  }

  /** The first column of the first row. */
  selectValue<Value>(sql: string, ...values: SqlValue[]): Value | undefined {
    return this.selectRows<[Value | null]>(sql, ...values)[0]?.[0] ?? undefined;
  }

  /** Returns the number of changed rows. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.withErrors(() => Number(this.prepare(sql).run(...values).changes));
  }

  runTransaction<Result>(action: () => Result): Result {
    this.checkFiles();
    return this.withErrors(() => runTransaction(this.database, action));
  }

  /** Changes whenever another process has committed. */
  get dataVersion(): number {
    return this.selectValue<number>('PRAGMA data_version') ?? 0;
  }

  /** Moves the -wal file's content into the main file, unless a reader prevents it, so that it can be copied alone. */
  checkpoint(): void {
    if (!this.truncationError) this.execute('PRAGMA busy_timeout = 500; PRAGMA wal_checkpoint(TRUNCATE)');
  }

  /** Copies what it can from the -wal file into the main file, without waiting for locks. */
  checkpointPassive(): void {
    this.execute('PRAGMA wal_checkpoint(PASSIVE)');
    this.checkFiles();
  }

  /** Returns the space of deleted runs to the file system. It rewrites the file, so no engine may be running. */
  vacuum(): void {
    this.execute('VACUUM');
    this.checkpoint();
  }

  /** Throws if a file was deleted, replaced or truncated. SQLite itself would go on writing, and lose the data. */
  checkFiles(): void {
    const previous = this.fileStats;
    if (!previous) return;
    if (this.truncationError) throw this.truncationError;
    const current = this.statFiles();
    const [main, wal] = current;
    const hint = 'Stop the engine, move the journal and its -wal file away, and restore a backup.';
    if (main && main.ino !== previous[0]?.ino) {
      throw new InputError(`${this.path} was replaced while in use. ${hint}`, { code: 'database-replaced' });
    }
    if (!main || !wal || current.some((stats, index) => stats?.ino !== previous[index]?.ino)) {
      throw new InputError(`${this.path} was deleted while in use, wholly or in part.`, { code: 'database-deleted' });
    }
    const [hasMainShrunk, hasWalShrunk] = [main, wal].map(({ size }, index) => size < (previous[index]?.size ?? 0));
    if ((hasMainShrunk && this.lacksPages(main.size)) || (hasWalShrunk && this.lacksFrames(wal.size))) {
      const message = `${this.path} or its -wal file was truncated while in use. ${hint}`;
      throw (this.truncationError = new InputError(message, { code: 'database-truncated' }));
    }
    this.fileStats = current;
  }

  /** Takes the engine lock again if its file was deleted. */
  renewLock(): void {
    const { directory } = this;
    if (!this.fileStats || existsSync(join(directory, LOCK_FILE_NAME))) return;
    const release = acquireDirectoryLock(directory, 0);
    this.releaseLock?.();
    this.releaseLock = release;
  }

  /** Recreates a deleted journal from the open connection, which can still read it. */
  async restore(): Promise<void> {
    const copyPath = `${this.path}.restoring`;
    rmSync(copyPath, { force: true });
    await backup(this.database, copyPath);
    this.database.close();
    for (const suffix of FILE_SUFFIXES) rmSync(this.path + suffix, { force: true });
    renameSync(copyPath, this.path);
    this.switchDatabase(this.path, this.connect());
  }

  /**
   * Continues in a new subdirectory after a truncation or replacement, and leaves the file at `path` alone. A replaced
   * journal is copied from the open connection; a truncated one cannot be read, so its successor starts empty.
   */
  async failOver(): Promise<{ isEmpty: boolean }> {
    this.recoveryName ??= `recovery-${new Date().toISOString().replaceAll(/[:.]/g, '-')}`;
    const path = join(this.directory, this.recoveryName, JOURNAL_FILE_NAME);
    const isEmpty = this.truncationError !== undefined;
    mkdirSync(dirname(path), { recursive: true });
    if (!isEmpty) {
      await backup(this.database, path);
      // Left in the -wal file, the old journal's pages would corrupt the file that replaced it.
      this.checkpoint();
    }
    const database = this.connect(false, path);
    this.database.close();
    this.switchDatabase(path, database);
    return { isEmpty };
  }

  close(): void {
    this.database[Symbol.dispose]();
    this.releaseLock?.();
  }

  private switchDatabase(path: string, database: DatabaseSync): void {
    this.statements.clear();
    this.path = path;
    this.database = database;
    this.truncationError = this.recoveryName = undefined;
    this.startMonitoring();
  }

  private connect(checkIntegrity = false, path = this.path): DatabaseSync {
    const database = openDatabase(path, JOURNAL_MIGRATIONS, { checkIntegrity });
    // A commit must survive a power failure, not only a crash.
    database.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864');
    return database;
  }

  /** The engine's thread must never block on a lock: `Journal` retries instead. The read opens the -wal file. */
  private startMonitoring(): void {
    this.execute('PRAGMA busy_timeout = 0; PRAGMA user_version');
    this.fileStats = this.statFiles();
  }

  private statFiles(): (Stats | undefined)[] {
    return FILE_SUFFIXES.map((suffix) => statSync(this.path + suffix, { throwIfNoEntry: false }));
  }

  /** Another program's VACUUM also shrinks the main file, but not below the database's size. */
  private lacksPages(byteCount: number): boolean {
    return this.isBelow(byteCount, () => Math.max(1, Number(this.selectValue('PRAGMA page_count'))), 0);
  }

  /** A checkpoint also shrinks the -wal file, but not below its current frames. */
  private lacksFrames(byteCount: number): boolean {
    const countFrames = (): number => this.selectRows<number[]>('PRAGMA wal_checkpoint(NOOP)')[0][1];
    return this.isBelow(byteCount, countFrames, WAL_FRAME_HEADER_BYTES);
  }

  private isBelow(byteCount: number, countPages: () => number, pageOverhead: number): boolean {
    try {
      return byteCount < countPages() * (Number(this.selectValue('PRAGMA page_size')) + pageOverhead);
    } catch {
      return true;
    }
  }

  private execute(sql: string): void {
    this.withErrors(() => this.database.exec(sql));
  }

  private prepare(sql: string): StatementSync {
    return this.statements.getOrInsertComputed(sql, () => this.database.prepare(sql, { returnArrays: true }));
  }

  private withErrors<Result>(action: () => Result): Result {
    if (this.truncationError) throw this.truncationError;
    return withDatabaseErrors(this.path, action);
  }
}

/** SQLite treats an empty or missing file as a new database, which would silently drop every run. */
export function hasJournal(directory: string): boolean {
  const path = join(directory, JOURNAL_FILE_NAME);
  if (!existsSync(path)) {
    if (existsSync(`${path}-wal`)) throw createDamageError(path, 'it is missing, and its -wal file is not');
    return false;
  }
  if (statSync(path).size < MIN_PAGE_BYTES) throw createDamageError(path, 'it is empty');
  return true;
}
