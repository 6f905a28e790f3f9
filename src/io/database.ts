import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { InputError, getErrorMessage } from '../common/errors.ts';
import { protectInput } from './output-file.ts';

const DEFAULT_LOCK_TIMEOUT_MS = 10_000;

/** Primary result codes. */
const SQLITE = { ERROR: 1, BUSY: 5, CORRUPT: 11, FULL: 13, CONSTRAINT: 19, NOTADB: 26 };

/**
 * Opens or creates an SQLite file, and applies its pending migrations: its version is the number applied. Several
 * processes may do so at once. A file of a later version, or one that fails `checkIntegrity`, is left untouched.
 * A statement blocks the thread for up to `lockTimeoutMs` while another connection holds a lock.
 */
export function openDatabase(
  path: string,
  migrations: readonly string[],
  { lockTimeoutMs = DEFAULT_LOCK_TIMEOUT_MS, checkIntegrity = false } = {},
): DatabaseSync {
  [path, `${path}-wal`].forEach(protectInput);
  return withDatabaseErrors(path, () => {
    using onError = new DisposableStack();
    mkdirSync(dirname(path), { recursive: true });
    const database = onError.use(new DatabaseSync(path, { timeout: lockTimeoutMs }));
    const version = readVersion(database, path, migrations);
    const result = checkIntegrity ? String(database.prepare('PRAGMA quick_check(1)').get()?.quick_check) : 'ok';
    if (result !== 'ok') throw createDamageError(path, result.split('\n').at(-1) ?? result);
    enableWriteAheadLog(database, lockTimeoutMs);
    if (version < migrations.length) applyMigrations(database, path, migrations);
    onError.move();
    return database;
  });
}

/** Runs `action` in one write transaction, which is rolled back if it throws. */
export function runTransaction<Result>(database: DatabaseSync, action: () => Result): Result {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = action();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    // SQLite rolls back by itself after some errors, such as a full disk.
    if (database.isTransaction) database.exec('ROLLBACK');
    throw error;
  }
}

/** Runs `action`, and converts its errors to `InputError`s that name `path` and the fix. */
export function withDatabaseErrors<Result>(path: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof InputError ? error : toDatabaseError(path, error);
  }
}

export function createDamageError(path: string, reason: string, cause?: unknown): InputError {
  return new InputError(
    `${path} is damaged (${reason}). Move it and its -wal file away. Then restore a backup, or start with a new file.`,
    { code: 'database-damaged', cause },
  );
}

export function isLockError(error: unknown): boolean {
  return getResultCode(error) === SQLITE.BUSY;
}

/** Whether SQLite failed because of the file or the disk, rather than the statement or its values. */
export function isStorageError(error: unknown): boolean {
  return ![0, SQLITE.ERROR, SQLITE.CONSTRAINT].includes(getResultCode(error));
}

/** 0 unless SQLite raised `error` or its cause. */
function getResultCode(error: unknown): number {
  const { errcode, cause } = error as { errcode?: number; cause?: { errcode?: number } };
  return (errcode ?? cause?.errcode ?? 0) & 0xff;
}

function toDatabaseError(path: string, cause: unknown): InputError {
  const [resultCode, reason] = [getResultCode(cause), getErrorMessage(cause)];
  const createError = (code: string, message: string): InputError => new InputError(message, { code, cause });
  if (resultCode === SQLITE.CORRUPT || resultCode === SQLITE.NOTADB) return createDamageError(path, reason, cause);
  if (resultCode === SQLITE.BUSY)
    return createError('database-locked', `Another program has locked ${path}. Close it.`);
  if (resultCode === SQLITE.FULL || reason.includes('ENOSPC')) {
    return createError('database-full', `Cannot write ${path}: the disk is full. Free some space.`);
  }
  const hint = "Check the disk's free space and the directory's permissions.";
  return createError('database-unusable', `Cannot use ${path}: ${reason}. ${hint}`);
}

function readVersion(database: DatabaseSync, path: string, migrations: readonly string[]): number {
  const version = database.prepare('PRAGMA user_version').get()?.user_version as number;
  if (version <= migrations.length) return version;
  throw new InputError(
    `${path} was written by a newer Barwire (its version is ${version}, and this one reads up to ` +
      `${migrations.length}). It is untouched. Upgrade Barwire, or choose another directory with --data.`,
    { code: 'database-too-new' },
  );
}

/** The pragma ignores the busy timeout when two processes race to set it, so it is retried. */
function enableWriteAheadLog(database: DatabaseSync, timeoutMs: number): void {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return database.exec('PRAGMA journal_mode = WAL');
    } catch (error) {
      if (!isLockError(error) || Date.now() >= deadline) throw error;
    }
  }
}

function applyMigrations(database: DatabaseSync, path: string, migrations: readonly string[]): void {
  runTransaction(database, () => {
    // Another process may have migrated the file before this one got the lock.
    for (const migration of migrations.slice(readVersion(database, path, migrations))) database.exec(migration);
    database.exec(`PRAGMA user_version = ${migrations.length}`);
  });
}
