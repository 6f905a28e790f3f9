import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '../support/cli.ts';

// The ways in which spreadsheets and locales write dates and numbers, produced by Intl rather than by our own code.

export function writeTempFile(name, content) {
  const path = join(createTempDirectory(), name);
  writeFileSync(path, content);
  return path;
}

const toIso = (time) => new Date(time * 1000).toISOString();
const createDateFormatter = (locale, options) => {
  const format = new Intl.DateTimeFormat(locale, { timeZone: 'UTC', ...options });
  return (time) => format.format(time * 1000);
};
const NUMERIC_DATE = { year: 'numeric', month: 'numeric', day: 'numeric' };
const CLOCK = { hour: 'numeric', minute: '2-digit' };
const LOCALES = ['en-US', 'en-GB', 'de-DE', 'fr-FR', 'es-ES', 'pt-BR', 'ru-RU', 'nl-NL', 'fi-FI', 'ja-JP', 'zh-CN'];

/** Each gives the one or two cells of a time. */
export const TIME_SPELLINGS = {
  mt5: (time) => [toIso(time).slice(0, 10).replaceAll('-', '.'), toIso(time).slice(11, 19)],
  iso: (time) => [toIso(time)],
  offset: (time) => [`${toIso(time).slice(0, 19).replace('T', ' ')}+00:00`],
  histData: (time) => [toIso(time).slice(0, 19).replace(/[-:]/g, '').replace('T', ' ')],
  digits: (time) => [toIso(time).slice(0, 19).replace(/\D/g, '')],
  digitsWithoutZeros: (time) => toIso(time).slice(0, 19).replace(/[-:]/g, '').split('T').map(Number).map(String),
  unix: (time) => [String(time)],
  unixMilliseconds: (time) => [`${time}000`],
  unixNanoseconds: (time) => [`${time}000000000`],
  serial: (time) => [(time / 86_400 + 25_569).toFixed(5)],
  serialAndFraction: (time) => [String(Math.floor(time / 86_400) + 25_569), String((time % 86_400) / 86_400)],
  shortMonth: (time) => [createDateFormatter('en-US', { ...NUMERIC_DATE, month: 'short', ...CLOCK })(time)],
  longDate: (time) => [
    createDateFormatter('en-GB', { dateStyle: 'full' })(time),
    createDateFormatter('en-US', CLOCK)(time),
  ],
  germanMonth: (time) => [
    createDateFormatter('de-DE', { dateStyle: 'long' })(time),
    createDateFormatter('de-DE', CLOCK)(time),
  ],
  excelMonth: (time) => [
    createDateFormatter('en-GB', { year: '2-digit', month: 'short', day: '2-digit' })(time).replaceAll(' ', '-'),
    toIso(time).slice(11, 16),
  ],
  shortYear: (time) => [createDateFormatter('en-US', { ...NUMERIC_DATE, year: '2-digit', ...CLOCK })(time)],
  ...Object.fromEntries(
    LOCALES.map((locale) => {
      const format = createDateFormatter(locale, { ...NUMERIC_DATE, ...CLOCK });
      return [locale, (time) => [format(time)]];
    }),
  ),
};

const createNumberFormatter = (locale) => new Intl.NumberFormat(locale, { maximumSignificantDigits: 21 }).format;

export const NUMBER_SPELLINGS = {
  plain: String,
  decimalComma: (value) => String(value).replace('.', ','),
  english: createNumberFormatter('en-US'),
  german: createNumberFormatter('de-DE'),
  french: createNumberFormatter('fr-FR'),
  swiss: createNumberFormatter('de-CH'),
};

export const ENCODINGS = {
  utf8: (text) => text,
  utf8WithBom: (text) => `\uFEFF${text}`,
  utf16: (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  utf16BigEndian: (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
};
