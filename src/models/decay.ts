import * as z from 'zod';

const SCHEDULES = ['inverse', 'exponential', 'step', 'constant'] as const;

/** A rate or radius that decays with the number of samples seen. It never depends on the length of the series. */
export interface Decay {
  schedule: (typeof SCHEDULES)[number];
  start: number;
  floor: number;
  /** After this many samples the value is half-way from `start` to `floor`. */
  halfLife: number;
}

export function computeDecay({ schedule, start, floor, halfLife }: Decay, sampleCount: number): number {
  if (schedule === 'constant' || start <= floor) return start;
  const halvings = sampleCount / halfLife;
  if (schedule === 'inverse') return floor + (start - floor) / (1 + halvings);
  return floor + (start - floor) * Math.exp(-Math.LN2 * (schedule === 'step' ? Math.floor(halvings) : halvings));
}

export function defineDecay(
  quantityName: string,
  { start, floor, halfLife }: Omit<Decay, 'schedule'>,
  max: number,
): z.ZodPrefault<z.ZodType<Decay, Partial<Decay>>> {
  return z
    .strictObject({
      schedule: z.enum(SCHEDULES).default('inverse').describe(`How the ${quantityName} decays with the bars learned.`),
      start: z.number().min(0).max(max).default(start).describe(`The initial ${quantityName}.`),
      floor: z
        .number()
        .min(0)
        .max(max)
        .default(floor)
        .describe('The value that it decays towards. A lower start stays constant.'),
      halfLife: z.number().min(1).default(halfLife).describe('After this many bars it is half-way there.'),
    })
    .prefault({});
}
