import { isScalar, parseDocument, visit, type Document, type LineCounter, type YAMLError } from 'yaml';

export type YamlError = Pick<YAMLError, 'code' | 'message' | 'pos'>;

/** Escapes that a program writes in a path. Any other backslash there is a separator that was typed literally. */
const DELIBERATE_ESCAPE = /\\(\\|"|\/|u[\da-f]{4}|\r?\n)/gi;
const PATH = /^([a-z]:|\.\.?|\\)\\|\.[a-z\d]{2,7}$/i;

/** Parses YAML with `<<` merges, and takes a Windows path in double quotes literally. */
export function parseYaml(input: string, lineCounter?: LineCounter): { document: Document; errors: YamlError[] } {
  // Text pasted from a web page may have no-break spaces and a Markdown code fence.
  const text = input
    .replace(/\r(?!\n)/g, '\n')
    .replaceAll('\u00a0', ' ')
    .replace(/^```\w*/gm, '');
  // The library's own check for duplicate keys takes quadratic time.
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
  const document = parseDocument(text, options);
  const duplicates: YamlError[] = [];
  const pathRanges: number[][] = [];
  visit(document, {
    Scalar(_, scalar) {
      if (scalar.type !== 'QUOTE_DOUBLE' || !scalar.range) return;
      const source = text.slice(scalar.range[0] + 1, scalar.range[1] - 1);
      if (!PATH.test(source) || !source.replace(DELIBERATE_ESCAPE, '').includes('\\')) return;
      scalar.value = source;
      if (document.errors.length > 0) pathRanges.push(scalar.range);
    },
    Map(_, map) {
      const names = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key) || !key.range) continue;
        const pos: [number, number] = [key.range[0], key.range[1]];
        if (names.has(key.value))
          duplicates.push({ code: 'DUPLICATE_KEY', message: `${key.source} is set twice`, pos });
        names.add(key.value);
      }
    },
  });
  const isInPath = ({ code, pos: [offset] }: YamlError): boolean =>
    code === 'BAD_DQ_ESCAPE' && pathRanges.some(([start, end]) => start <= offset && offset < end);
  return { document, errors: [...document.errors.filter((error) => !isInPath(error)), ...duplicates] };
}
