import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { InputError, getErrorMessage } from '../common/errors.ts';
import type { Plugin, Plugins } from '../models/plugin.ts';
import type { ModelJob } from '../strategy/model-jobs.ts';

/** Imports the modules that the jobs name. They run with the full privileges of this process. */
export async function loadPlugins(jobs: readonly ModelJob[]): Promise<Plugins> {
  const plugins = new Map<string, Plugin>();
  for (const { name, settings } of jobs) {
    if (settings.type === 'plugin') plugins.set(settings.module, await loadPlugin(name, settings.module));
  }
  return plugins;
}

async function loadPlugin(name: string, path: string): Promise<Plugin> {
  const createError = (cause: string): InputError =>
    new InputError(`models.${name}.module: ${path} ${cause}`, { code: 'invalid-plugin' });
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw createError('does not exist. Give its path relative to the directory of the strategy file.');
  // Node caches modules by URL. The modification time in the query makes a new run load an edited file.
  const url = `${pathToFileURL(path).href}?edited=${stats.mtimeMs}`;
  const module = (await import(url).catch((error: unknown) => {
    throw createError(`could not be loaded: ${getErrorMessage(error)}`);
  })) as { default?: unknown };
  if (typeof module.default !== 'function')
    throw createError('must export a function as its default, which returns the learner.');
  return module.default as Plugin;
}
