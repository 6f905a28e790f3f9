/** Yields the text of a JSON array item by item, so that a long array is never in memory. */
export function* streamJsonArray<Item>(items: Iterable<Item>, serialize: (item: Item) => unknown): Generator<string> {
  let separator = '';
  yield '[';
  for (const item of items) {
    yield separator + JSON.stringify(serialize(item));
    separator = ',';
  }
  yield ']';
}
