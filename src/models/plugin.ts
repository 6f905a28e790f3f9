import * as z from 'zod';
import { defineCommonSettings } from './common-settings.ts';
import type { Learner, LearnerContext } from './learner.ts';

export const pluginSettings = z.strictObject({
  type: z.literal('plugin').describe('Your own learner, from a local JavaScript module.'),
  module: z.string().min(1).describe('Its path, relative to the strategy file.'),
  ...defineCommonSettings({ features: ['changes(8)'] }),
  forecastsPrice: z
    .boolean()
    .default(false)
    .describe('Whether `predict` returns the expected label, so that `limits.minCostRatio` applies to it.'),
  options: z.record(z.string(), z.unknown()).default({}).describe('Passed to the module as they are.'),
});

/** A plugin module's default export. It is called once for each generation of each run. */
export type Plugin = (context: LearnerContext & { options: Record<string, unknown> }) => Learner;

/** Loaded plugins by their `module` setting. */
export type Plugins = ReadonlyMap<string, Plugin>;
