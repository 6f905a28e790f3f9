import { spawnSync } from 'node:child_process';
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError } from '../common/errors.ts';
import { toFileError } from '../io/file-error.ts';
import { readTextFile } from '../io/text-file.ts';

const OWNER_ONLY_MODE = 0o600;

export const generateSecret = (): string => randomBytes(24).toString('hex');

const hashSecret = (secret: string | Buffer): Buffer => createHash('sha256').update(secret).digest();

/** In constant time, whatever the lengths. */
export function isSameSecret(actual: string | Buffer, expected: string): boolean {
  return timingSafeEqual(hashSecret(actual), hashSecret(expected));
}

/** The first line, trimmed, as the EA reads its password. Empty if the file does not exist. */
export function readSecretFile(path: string): string {
  return existsSync(path) ? readTextFile(path).split('\n')[0].trim() : '';
}

export function restrictToOwner(path: string): void {
  if (process.platform === 'win32') {
    // Windows ignores file modes. The exit code is not checked, because FAT volumes have no access lists.
    const icacls = join(process.env.SYSTEMROOT ?? '', 'System32', 'icacls.exe');
    spawnSync(icacls, [path, '/inheritance:r', '/grant:r', `${userInfo().username}:F`], { windowsHide: true });
  } else if (statSync(path).mode & 0o077) chmodSync(path, OWNER_ONLY_MODE);
}

/** Atomic, and at no moment readable by another user. */
export function writeSecretFile(path: string, secret: string): void {
  const tempPath = `${path}.${randomBytes(4).toString('hex')}.part`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(tempPath, '', { flag: 'wx', mode: OWNER_ONLY_MODE });
    restrictToOwner(tempPath);
    writeFileSync(tempPath, `${secret}\n`, { flag: 'r+', flush: true });
    renameSync(tempPath, path);
  } catch (error) {
    throw toFileError('write', path, error);
  }
}

export const getEnginePasswordPath = (dataDirectory: string): string => join(dataDirectory, 'bridge-password');

export interface BridgePassword {
  value: string;
  /** The file or environment variable that it came from. */
  source: string;
}

/** From `passwordFile`, else BARWIRE_PASSWORD, else the file that `install` wrote. */
export function findEnginePassword(dataDirectory: string, passwordFile?: string): BridgePassword | undefined {
  const { BARWIRE_PASSWORD } = process.env;
  if (passwordFile === undefined && BARWIRE_PASSWORD) return { value: BARWIRE_PASSWORD, source: 'BARWIRE_PASSWORD' };
  const source = passwordFile ?? getEnginePasswordPath(dataDirectory);
  if (passwordFile === undefined && !existsSync(source)) return undefined;
  const value = readTextFile(source).trim();
  if (value && !value.includes('\n')) return { value, source };
  throw new InputError(`${source} must hold the password, on one line.`, { code: 'invalid-password-file' });
}
