import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import bundle from '../../scripts/bundle.ts';

export default async function setUpProject(project) {
  // Worker threads and command-line tests run the built files.
  await bundle();
  const tempRoot = mkdtempSync(join(tmpdir(), 'barwire-test-'));
  project.provide('tempRoot', tempRoot);
  // Windows releases the database files only after the test processes have exited.
  return () => rmSync(tempRoot, { recursive: true, force: true, maxRetries: 10 });
}
