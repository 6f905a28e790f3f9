import { InputError, getErrorMessage } from '../common/errors.ts';

const ACCESS_DENIED = 'permission is denied, or another program has it open';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or directory. Check the path, and put quotes around one that has spaces',
  ENOTDIR: 'a part of the path is a file, not a directory',
  EISDIR: 'it is a directory. Name a file',
  EACCES: ACCESS_DENIED,
  EPERM: ACCESS_DENIED,
  EBUSY: 'another program has it open. Close it there (Excel locks the files it shows) and try again',
  ENOSPC: 'the disk is full',
};

/** Converts a file system error to an `InputError`. Any other error is returned unchanged. */
export function toFileError(verb: 'read' | 'write', path: string, error: unknown): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!code || !syscall) return error;
  return new InputError(`Cannot ${verb} ${path}: ${CAUSES[code] ?? getErrorMessage(error)}.`, {
    code: `cannot-${verb}`,
  });
}
