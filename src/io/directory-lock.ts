import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { isLockError, withDatabaseErrors } from './database.ts';

export const LOCK_FILE_NAME = 'engine.lock';

/**
 * Takes the data directory's engine lock. Returns the function that releases it, or undefined if an engine holds it.
 * The lock is an open transaction on an empty SQLite file, so the system releases it however the process ends.
 */
export function acquireDirectoryLock(directory: string, timeoutMs: number): (() => void) | undefined {
  const path = join(directory, LOCK_FILE_NAME);
  return withDatabaseErrors(path, () => {
    mkdirSync(directory, { recursive: true });
    const database = new DatabaseSync(path, { timeout: timeoutMs });
    try {
      database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
      return () => database.close();
    } catch (error) {
      database.close();
      if (isLockError(error)) return undefined;
      throw error;
    }
  });
}

export function isEngineRunning(directory: string): boolean {
  const release = acquireDirectoryLock(directory, 0);
  release?.();
  return release === undefined;
}
