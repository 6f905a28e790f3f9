import { existsSync, readFileSync } from 'node:fs';
import { writeOutputFile } from '../io/output-file.ts';

/** Copies a file to `stem.bak`, or `stem.2.bak` and so on, and returns that path. No earlier backup is replaced. */
export function backUpFile(path: string, stem = path): string {
  let backupPath = `${stem}.bak`;
  for (let copyNumber = 2; existsSync(backupPath); copyNumber++) backupPath = `${stem}.${copyNumber}.bak`;
  writeOutputFile(backupPath, readFileSync(path), []);
  return backupPath;
}
