import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { InputError } from '../common/errors.ts';
import { toFileError } from './file-error.ts';

type Inputs = readonly (string | undefined)[];

const CONFLICT = { code: 'output-conflict' };
const protectedPaths = new Set<string>();

/** Forbids overwriting `path` in this process. Covers inputs that the command cannot list, such as a strategy's files. */
export function protectInput(path: string): void {
  protectedPaths.add(resolve(path));
}

/** Equal for two paths to one file, whatever their links or letter case. */
function getFileId(path: string): string | undefined {
  try {
    const { dev, ino } = fs.statSync(path, { bigint: true });
    return ino ? `${dev}:${ino}` : fs.realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Throws if `path` is one of `inputs`, or was read. `writeOutputFile` does so too; call this first to fail early. */
export function checkOutputPath(path: string, inputs: Inputs): void {
  const target = getFileId(path);
  if (target && [...inputs, ...protectedPaths].some((input) => input && getFileId(input) === target)) {
    throw new InputError(
      `${path} is an input of this command, and would be overwritten. Choose another name.`,
      CONFLICT,
    );
  }
}

/** `checkOutputPath` for each path given, by the name of its option. Two options may not name one file. */
export function checkOutputOptions(paths: Record<string, string | undefined>, inputs: Inputs): void {
  const optionByPath = new Map<string, string>();
  for (const [option, path] of Object.entries(paths)) {
    if (!path) continue;
    checkOutputPath(path, inputs);
    const other = optionByPath.get(resolve(path));
    if (other) throw new InputError(`--${other} and --${option} name the same file. Give each its own.`, CONFLICT);
    optionByPath.set(resolve(path), option);
  }
}

/** Removes a file if it exists. */
export function removeFile(path: string): void {
  try {
    if (getFileId(path)) fs.unlinkSync(path);
  } catch (error) {
    throw toFileError('write', path, error);
  }
}

/**
 * Writes a file atomically and durably, creating its directory. Refuses to replace any of `inputs`.
 * write-file-atomic and atomically ignore a short write, so on a full disk they commit a truncated file.
 */
export function writeOutputFile(path: string, content: string | Uint8Array | Iterable<string>, inputs: Inputs): void {
  checkOutputPath(path, inputs);
  const chunks = typeof content === 'string' || content instanceof Uint8Array ? [content] : content;
  try {
    using cleanup = new DisposableStack();
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    // A device or a pipe must be written to, not replaced.
    const isSpecialFile = existing?.isFile() === false;
    const target = existing?.isFile() ? fs.realpathSync(path) : path;
    // On Windows, `mkdirSync` fails for the root of a drive.
    if (!getFileId(dirname(target))) fs.mkdirSync(dirname(target), { recursive: true });
    const writePath = isSpecialFile ? path : cleanup.adopt(`${target}.${process.pid}.part`, removeFile);
    const descriptor = fs.openSync(writePath, 'w');
    try {
      for (const chunk of chunks) fs.writeFileSync(descriptor, chunk);
      if (!isSpecialFile) fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    if (!isSpecialFile) fs.renameSync(writePath, target);
  } catch (error) {
    throw toFileError('write', path, error);
  }
}
