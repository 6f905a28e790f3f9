import { readFileSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from '../common/errors.ts';
import { toFileError } from './file-error.ts';
import { protectInput } from './output-file.ts';

const MEGABYTE = 1 << 20;

/** A small input file: UTF-8, or the UTF-16 that MetaTrader and PowerShell write. */
export function readTextFile(path: string, maxMegabytes = 16): string {
  protectInput(path);
  return peekTextFile(path, maxMegabytes);
}

/** `readTextFile` without `protectInput`, for a file that may not be an input. */
export function peekTextFile(path: string, maxMegabytes: number): string {
  try {
    if (statSync(path).size > maxMegabytes * MEGABYTE) {
      throw new InputError(`${path} is larger than the limit of ${maxMegabytes} MB. Is it the right file?`, {
        code: 'file-too-large',
      });
    }
    return legacyHookDecode(readFileSync(path), 'utf-8');
  } catch (error) {
    throw toFileError('read', path, error);
  }
}
