import { distance } from 'fastest-levenshtein';

const sortLetters = (text: string): string => [...text].sort().join('');

/** ` Did you mean "x"?` for the nearest of `knownNames` that `input` could be a typo of; empty if there is none. */
export function suggestName(input: string, knownNames: readonly string[]): string {
  const text = input.slice(0, 100).toLowerCase();
  const maxDistance = Math.max(1, Math.floor(text.length / 3));
  const distances = knownNames.map((name) => {
    const edits = distance(text, name.toLowerCase());
    const isTransposition = edits === 2 && sortLetters(text) === sortLetters(name.toLowerCase());
    return isTransposition ? 1 : edits;
  });
  const minDistance = Math.min(...distances);
  return minDistance <= maxDistance ? ` Did you mean "${knownNames[distances.indexOf(minDistance)]}"?` : '';
}
