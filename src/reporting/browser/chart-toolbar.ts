import { parseTime } from '../../market/time.ts';
import { createButton, createElement } from './dom.ts';
import type { ShowTime } from './table.ts';

const MARKER_LEGENDS = {
  trades: [
    ['long', '▲', 'long entry'],
    ['short', '▼', 'short entry'],
    ['', '●', 'exit'],
    ['gain', '──', 'won'],
    ['loss', '- - -', 'lost'],
  ],
  signals: [
    ['long', '△', 'buy signal'],
    ['short', '▽', 'sell signal'],
    ['', '○', 'close signal'],
    ['', '▲▼●', 'fills'],
  ],
  none: [],
};

/** The row above a price chart: the marker legend and the time navigation. */
export function renderChartToolbar(
  markers: keyof typeof MARKER_LEGENDS,
  showTime: ShowTime,
  showLatest: () => void,
): HTMLElement {
  const legendItems = MARKER_LEGENDS[markers].map(([tone, mark, description]) =>
    createElement('span', {}, createElement('b', { class: tone }, mark), description),
  );
  const date = createElement('input', { type: 'date' });
  date.addEventListener('change', () => {
    const time = parseTime(date.value);
    if (time !== undefined && time > 0) showTime(time);
  });
  return createElement(
    'div',
    { class: 'toolbar' },
    createElement('div', { class: 'legend grow' }, ...legendItems),
    createElement('label', {}, 'Go to', date),
    createButton('Latest', showLatest),
  );
}
