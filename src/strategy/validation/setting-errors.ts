import * as z from 'zod';
import { suggestName } from '../../common/suggest-name.ts';
import { getChildSchema, getAlternatives, isSettings, getKnownKeys } from './schema-traversal.ts';

/** A bound this large only guards the arithmetic, and would be noise in a message. */
const MAX_DISPLAYED_BOUND = 1e12;

export interface SettingError {
  path: string[];
  message: string;
}

export function describeUnknownSetting(key: string, knownKeys: readonly string[]): string {
  const knownKeysHint = knownKeys.length > 0 ? ` The settings here are ${knownKeys.join(', ')}.` : '';
  return `there is no such setting.${suggestName(key, knownKeys) || knownKeysHint}`;
}

/** Rewrites zod's issues for someone who typed a YAML file: the setting, its value, and what it may be. */
export function toSettingErrors(
  root: z.core.$ZodType,
  document: unknown,
  issues: readonly z.core.$ZodIssue[],
  prefix: string[] = [],
): SettingError[] {
  return issues.flatMap((issue): SettingError[] => {
    const path = [...prefix, ...issue.path.map(String)];
    const { schema, value } = resolvePath(root, document, path);
    if (issue.code === 'unrecognized_keys') {
      const knownKeys = getKnownKeys(schema, value);
      return issue.keys.map((key) => ({ path: [...path, key], message: describeUnknownSetting(key, knownKeys) }));
    }
    if (issue.code === 'custom' || issue.code === 'invalid_format') return [{ path, message: issue.message }];
    if (issue.code === 'invalid_key') return [{ path, message: issue.issues[0].message }];
    if (issue.code === 'invalid_union') {
      // When the value has the shape of one alternative, report that alternative's issues.
      const branchIssues = issue.errors.find((branch) => branch.every((branchIssue) => branchIssue.path.length > 0));
      if (branchIssues) return toSettingErrors(root, document, branchIssues, path);
      const knownKeys = getKnownKeys(schema, value);
      const unknownKey =
        isSettings(value) && knownKeys.length > 0 && Object.keys(value).find((key) => !knownKeys.includes(key));
      if (unknownKey) return [{ path: [...path, unknownKey], message: describeUnknownSetting(unknownKey, knownKeys) }];
      if (issue.errors.length === 0) return [{ path, message: describeInvalidModelType(root, document, path, value) }];
    }
    const customHint = (schema._zod.def as { innerType?: z.core.$ZodType }).innerType?._zod.def.error && issue.message;
    return [
      {
        path,
        message: customHint
          ? `${formatValue(value)} is not allowed: ${customHint}.`
          : describeInvalidValue(value, getAlternatives(schema)),
      },
    ];
  });
}

function resolvePath(
  root: z.core.$ZodType,
  document: unknown,
  path: string[],
): { schema: z.core.$ZodType; value: unknown } {
  let schema = root;
  let value = document;
  for (const key of path) {
    schema = getChildSchema(schema, value, key) ?? z.unknown();
    value = (value as Record<string, unknown> | undefined)?.[key];
  }
  return { schema, value };
}

/** For a model whose `type` is unknown. */
function describeInvalidModelType(root: z.core.$ZodType, document: unknown, path: string[], value: unknown): string {
  const models = getAlternatives(resolvePath(root, document, path.slice(0, -1)).schema) as z.ZodObject[];
  return describeInvalidValue(
    value,
    models.map((model) => model.shape.type as z.ZodLiteral),
  );
}

function formatValue(value: unknown): string {
  return typeof value === 'number' ? String(value) : JSON.stringify(value ?? null).slice(0, 80);
}

function describeInvalidValue(value: unknown, forms: z.core.$ZodType[]): string {
  const allowed = [...new Set(forms.map(describeAlternative))].join(', or ');
  if (value === undefined || value === null) return `it has no value. Give ${allowed}.`;
  const literals = forms.flatMap(getLiterals);
  const hint =
    typeof value !== 'string'
      ? ''
      : /^-?\d+,\d+$/.test(value)
        ? ' Write decimals with a point.'
        : suggestName(value, literals);
  return `${formatValue(value)} is not allowed. Give ${allowed}.${hint}`;
}

function getLiterals(form: z.core.$ZodType): string[] {
  if (form instanceof z.ZodLiteral) return [...form.values].map(String);
  return form instanceof z.ZodEnum ? form.options.map(String) : [];
}

/** What a form accepts, in words. The settings reference uses it too. */
export function describeAlternative(form: z.core.$ZodType): string {
  const literals = getLiterals(form);
  if (literals.length > 0) return literals.length > 1 ? `one of ${literals.join(', ')}` : literals[0];
  if (form instanceof z.ZodNumber) return describeNumber(form);
  if (form instanceof z.ZodBoolean) return 'true or false';
  if (form instanceof z.ZodString) return 'text';
  if (form instanceof z.ZodArray) {
    const { minItems = 0, maxItems } = z.toJSONSchema(form);
    return maxItems === undefined ? 'a list' : `a list of ${minItems} to ${maxItems}`;
  }
  const keys = form instanceof z.ZodObject ? Object.keys(form.shape) : [];
  return keys.length > 0 && keys.length <= 3
    ? `{ ${keys.map((key) => `${key}: ...`).join(', ')} }`
    : 'a group of settings';
}

function describeNumber(form: z.ZodNumber): string {
  const { type, minimum, maximum, exclusiveMinimum, exclusiveMaximum } = z.toJSONSchema(form);
  const formatBound = (preposition: string, value: unknown): string =>
    typeof value === 'number' && Math.abs(value) < MAX_DISPLAYED_BOUND ? ` ${preposition} ${value}` : '';
  const kind = type === 'integer' ? 'a whole number' : 'a number';
  return (
    kind +
    formatBound('from', minimum) +
    formatBound('above', exclusiveMinimum) +
    formatBound('up to', maximum) +
    formatBound('below', exclusiveMaximum)
  );
}
