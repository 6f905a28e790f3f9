import { expect } from 'vitest';

/** Matches an `InputError` with this code, whose message names each of `values`. */
export function matchInputError(code, ...values) {
  const lookaheads = values.map((value) => `(?=.*${RegExp.escape(String(value))})`);
  return expect.objectContaining({ code, message: expect.stringMatching(new RegExp(`^${lookaheads.join('')}`, 's')) });
}
