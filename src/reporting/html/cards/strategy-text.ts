import { Document, isScalar, visit } from 'yaml';
import { formatCount } from '../../../common/format.ts';
import { formatTime } from '../../../market/time.ts';
import type { Strategy } from '../../../strategy/schema.ts';
import type { Card } from '../../view-model/blocks.ts';

const MAX_LISTED_BLACKOUTS = 20;
const MAX_INLINE_LENGTH = 40;

/** A strategy as YAML to read. Saved weights and long lists of blackouts are summarised. */
export function formatStrategy(strategy: Strategy): string {
  const { pretrained, limits } = strategy;
  const document = new Document(strategy, { aliasDuplicateObjects: false });
  if (pretrained !== 'none' && pretrained.weights) {
    document.setIn(['pretrained', 'weights'], `trained up to ${formatTime(pretrained.weights.lastBarTime)}`);
  }
  if (limits.blackouts.length > MAX_LISTED_BLACKOUTS) {
    document.setIn(['limits', 'blackouts'], formatCount(limits.blackouts.length, 'window'));
  }
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar);
    },
    Map(_, map) {
      map.flow = JSON.stringify(map).length <= MAX_INLINE_LENGTH && map.items.every(({ value }) => isScalar(value));
    },
  });
  return document.toString();
}

export function createSettingsCard(strategy: Strategy): Card {
  return { title: 'Settings', blocks: [{ kind: 'code', text: formatStrategy(strategy) }] };
}
