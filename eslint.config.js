import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

// A directory imports only from those before it.
const coreLayers = [
  'common',
  'math',
  'market',
  'indicators',
  'features',
  'models',
  'portfolio',
  'strategy',
  'backtest',
];
const layers = [
  ...coreLayers,
  ...['io', 'data', 'config', 'persistence', 'workers', 'research'],
  ...['engine', 'bridge', 'metatrader', 'reporting', 'dashboard', 'cli'],
];

const pureLibraries = 'zod|yaml|ml-matrix|technicalindicators|fastest-levenshtein';
const impurityMessage = 'The core is pure: pass this in from the edge.';
const unstableBitsMessage = 'Its bits differ between Node versions: multiply, or use Math.exp and Math.log.';

function createImportRules(layer) {
  const patterns = [
    {
      regex: `^(\\.\\./)+(${[...layers.slice(layers.indexOf(layer) + 1), 'index'].join('|')})(/|\\.ts$)`,
      message: `src/${layer} may import only from the directories before it in eslint.config.js.`,
    },
  ];
  if (coreLayers.includes(layer))
    patterns.push({ regex: `^(?!\\.|(${pureLibraries})(/|$))`, message: impurityMessage });
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  ts.configs.strict,
  {
    files: ['src/**', 'bench/**/*.ts', 'scripts/**'],
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  {
    files: ['test/**'],
    rules: {
      '@typescript-eslint/no-non-null-assertion': 'off',
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ExpressionStatement > CallExpression[callee.object.name="fc"][callee.property.name="assert"]',
          message: 'fc.assert returns a promise. Await it, or the test cannot fail.',
        },
      ],
    },
  },
  layers.map(createImportRules),
  // It uses `require` only to defer loading pure libraries.
  { files: ['src/common/lazy-packages.ts'], rules: { 'no-restricted-imports': 'off' } },
  {
    files: coreLayers.map((layer) => `src/${layer}/**`),
    rules: {
      'no-restricted-globals': [
        'error',
        ...['process', 'console', 'performance', 'crypto', 'fetch', 'setTimeout', 'setInterval', 'setImmediate'].map(
          (name) => ({ name, message: impurityMessage }),
        ),
      ],
      'no-restricted-properties': [
        'error',
        { object: 'Math', property: 'random', message: impurityMessage },
        { object: 'Date', property: 'now', message: impurityMessage },
        { object: 'Math', property: 'pow', message: unstableBitsMessage },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: impurityMessage },
        { selector: '[operator="**"], [operator="**="]', message: unstableBitsMessage },
      ],
    },
  },
);
