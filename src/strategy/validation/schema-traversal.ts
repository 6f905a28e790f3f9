import * as z from 'zod';

export type Settings = Record<string, unknown>;

export function isSettings(value: unknown): value is Settings {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The forms that a setting may take, with defaults unwrapped and unions spread. */
export function getAlternatives(schema: z.core.$ZodType): z.core.$ZodType[] {
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(getAlternatives);
  const { innerType } = schema._zod.def as { innerType?: z.core.$ZodType };
  return innerType ? getAlternatives(innerType) : [schema];
}

/** The forms that are groups of named settings. Of a model's, only that of its `type`. */
export function getObjectAlternatives(schema: z.core.$ZodType, value: unknown): z.ZodObject[] {
  const groups = getAlternatives(schema).filter((form) => form instanceof z.ZodObject);
  const type = isSettings(value) ? value.type : undefined;
  const matchingGroups = groups.filter((group) => group.shape.type?.safeParse(type).success);
  return matchingGroups.length > 0 ? matchingGroups : groups;
}

/** The schema of `key` inside a setting whose present value is `value`. */
export function getChildSchema(schema: z.core.$ZodType, value: unknown, key: string): z.core.$ZodType | undefined {
  const forms = getAlternatives(schema);
  return (
    forms.find((form) => form instanceof z.ZodRecord)?.valueType ??
    (/^\d+$/.test(key) ? forms.find((form) => form instanceof z.ZodArray)?.element : undefined) ??
    getObjectAlternatives(schema, value).find((group) => Object.hasOwn(group.shape, key))?.shape[key]
  );
}

export function getKnownKeys(schema: z.core.$ZodType, value: unknown): string[] {
  return [...new Set(getObjectAlternatives(schema, value).flatMap((group) => Object.keys(group.shape)))];
}
