import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { loadStrategy, loadStrategyFromWire } from '../../src/config/strategy-file.ts';
import { modelJobs } from '../../src/strategy/model-jobs.ts';
import { parseOverride, withSettings } from '../../src/config/overrides.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { matchInputError } from '../data/input-errors.ts';
import { createTempDirectory } from '../support/cli.ts';

const dataDirectory = createTempDirectory();
mkdirSync(join(dataDirectory, 'strategies'));
vi.stubEnv('BARWIRE_DATA', dataDirectory);

function writeStrategy(content, name = 'mine.yaml') {
  const path = join(dataDirectory, 'strategies', name);
  writeFileSync(path, content);
  return path;
}
const loadWithOverrides = (...texts) => loadStrategy('default', texts.map(parseOverride));

describe('strategy files', () => {
  it('shows the real defaults in default.yaml', () => expect(loadStrategy('default')).toEqual(parseStrategy({})));

  const shipped = ['config', 'examples'].flatMap((directory) =>
    readdirSync(directory).flatMap((file) => (file.endsWith('.yaml') ? join(directory, file) : [])),
  );
  it.each(shipped)('resolves %s to plain JSON that resolves to itself', (path) => {
    const strategy = loadStrategy(path);
    expect(JSON.stringify(parseStrategy(JSON.parse(JSON.stringify(strategy))))).toBe(JSON.stringify(strategy));
  });

  it("finds a name in the user's directory first, in any case and as Notepad saves it", () => {
    writeStrategy(Buffer.from('\uFEFFseed: 7\r\n', 'utf16le'), 'Article-RBM.yml');
    expect(loadStrategy('article-rbm').seed).toBe(7);
    expect(() => loadStrategy('defualt')).toThrow(matchInputError('unknown-strategy', '"defualt"', '"default"'));
  });

  it('reads a blackout file from beside the strategy', () => {
    writeStrategy('from,to\n2025-03-07 15:25,2025-03-07 15:45\n', 'news.csv');
    const { limits } = loadStrategy(writeStrategy('limits: { blackouts: news.csv }'));
    expect(limits.blackouts).toEqual([{ from: '2025-03-07 15:25:00', to: '2025-03-07 15:45:00' }]);
  });

  it.each([
    ['seed: 1\ntresholdOpen: 5', /line 2: tresholdOpen: there is no such setting\. Did you mean "thresholdOpen"\?/],
    ['models:\n  a:\n    type: som\n    row: 3', /line 4: models\.a\.row: .*Did you mean "rows"/],
    ['models:\n  a: { type: rbm }', /line 2: models\.a\.type: "rbm" is not allowed.*rbm-mlp/],
    ['models:\n  a: { rows: 3 }', /line 2: models\.a\.type: it has no value/],
    ['models:\n  =cmd: { type: som }', /line 2: .*a model name is a letter/],
    ['models: {}', /models: there are 0/],
    ['\nsizing: { lots: "0,1" }', /line 2: sizing\.lots: .*Write decimals with a point/],
    ['thresholdOpen: .nan', /thresholdOpen: NaN is not allowed\. Give a number from 0 up to 100/],
    ['learnFrom: 01/02/2024', /learnFrom: write a date with the year first/],
    ['seed: 1\nseed: 2', matchInputError('invalid-yaml', 'line 2:')],
    ['models:\n\ta: 1', matchInputError('invalid-yaml', 'line 2:', 'spaces')],
    ['seed:1', matchInputError('invalid-yaml', 'settings')],
    ['', matchInputError('invalid-yaml', 'empty')],
    ['models: &a { b: *a }', matchInputError('invalid-yaml', 'references')],
    ['models: { a: { type: mlp, features: [changes(0)] } }', /features: "changes\(0\)" needs a count/],
    ['models: { a: { type: mlp, mlp: { hidden: [1000, 1000] } } }', /1,011,001 weights; the limit is 200,000/],
    ['models: { a: { type: som, training: { epochs: 1000, window: 100 } } }', /updates per bar; the limit/],
    ['models: { a: { type: rbm-mlp, rbm: { loss: cross-entropy } } }', /only from 0 to 1/],
  ])('names the error in %j', (text, message) => expect(() => loadStrategy(writeStrategy(text))).toThrow(message));
});

describe('overrides', () => {
  it('replace one alternative with another', () => {
    expect(loadWithOverrides('takeProfit.points=500', 'stopLoss=none')).toMatchObject({ stopLoss: 'none' });
    expect(loadWithOverrides('takeProfit.points=500').takeProfit).toEqual({ points: 500 });
    expect(loadWithOverrides('stopLoss=none', 'stopLoss.atr=1').stopLoss).toEqual({ atr: 1 });
    expect(loadWithOverrides('sizing.riskPercent=1').sizing).toEqual({ riskPercent: 1 });
    expect(loadWithOverrides('models.rbm.start.weight=0.3', 'models.rbm.start.bias=0.2').models.rbm.start).toEqual({
      weight: 0.3,
      bias: 0.2,
    });
  });

  it('keep the default models when the file names none', () => {
    const { models } = loadStrategy(writeStrategy('seed: 1'), [parseOverride('models.som.rows=3')]);
    expect(models).toMatchObject({ som: { rows: 3, columns: 6 }, rbm: { type: 'rbm-mlp' } });
  });

  it('add, retype and remove models', () => {
    const changes = ['models.rbm.type=mlp', 'models.som=none', 'models.map.type=som'].map(parseOverride);
    const { models } = withSettings(loadWithOverrides('models.rbm.horizon=3'), changes);
    expect(Object.keys(models)).toEqual(['rbm', 'map']);
    expect(models.rbm).toMatchObject({ type: 'mlp', horizon: 3 });
  });

  it("drop a value that the new type's setting of that name cannot take", () => {
    const { som } = withSettings(loadWithOverrides(), [parseOverride('models.som.type=mlp')]).models;
    expect(som).toMatchObject({ type: 'mlp', start: 'random', features: expect.arrayContaining(['lwma(100)']) });
  });

  it('leave the model jobs alone when they only concern trading', () => {
    expect(modelJobs(loadWithOverrides('models.som.weight=0.2', 'thresholdOpen=50'))).toEqual(
      modelJobs(loadWithOverrides()),
    );
    expect(modelJobs(loadWithOverrides('seed=1'))).not.toEqual(modelJobs(loadWithOverrides()));
  });

  it.each([
    ['thresholdOpen', matchInputError('invalid-override', 'PATH=VALUE')],
    ['models.son.rows=3', matchInputError('unknown-setting', 'models.son', '"som"')],
    ['limits.flatat=22:00', matchInputError('unknown-setting', '"flatAt"')],
    ['seed.x=1', matchInputError('unknown-setting', 'seed.x')],
    ['__proto__.x=1', matchInputError('unknown-setting', '__proto__')],
    ['takeProfit={atr: 1', matchInputError('invalid-override', 'YAML')],
  ])('refuse %s', (text, message) => expect(() => loadWithOverrides(text)).toThrow(message));
});

describe('over the wire', () => {
  it('takes a name, and numbers as MQL5 prints them', () => {
    expect(loadStrategyFromWire('default', 'thresholdOpen=35.00000000; models.som.rows=4.00000000;')).toMatchObject({
      thresholdOpen: 35,
      models: { som: { rows: 4 } },
    });
  });

  it.each(['../config/default', 'config/default.yaml', 'C:\\x.yaml', '.hidden'])('refuses the path %s', (name) =>
    expect(() => loadStrategyFromWire(name, '')).toThrow(matchInputError('invalid-strategy-name')),
  );

  it.each([
    'limits.blackouts=news.csv',
    'limits={blackouts: news.csv}',
    'pretrained.file=weights.json',
    'models.own={type: plugin, module: other.mjs}',
    'models.own.module=other.mjs',
    'models.own.options.table=other.csv',
  ])('refuses the override %s', (text) => {
    writeStrategy('models: { own: { type: plugin, module: own.mjs } }');
    expect(loadStrategyFromWire('mine', 'models.own.options.memory=5').models.own.options).toEqual({ memory: 5 });
    expect(() => loadStrategyFromWire('mine', text)).toThrow(matchInputError('forbidden-override'));
  });
});

it('a spec with commas needs no quotes in a list', () => {
  const override = parseOverride('models.som.features=[macd(5,35,5).signal, rsi, bands(20, deviation=2.5)]');
  expect(loadStrategy('default', [override]).models.som.features).toEqual([
    'macd(5,35,5).signal',
    'rsi',
    'bands(20,deviation=2.5)',
  ]);
});

it('a limit on novelty is refused where no model measures it', () => {
  expect(() => loadStrategy('prop-account', [parseOverride('models.som=none')])).toThrow(
    /line \d+: limits.maxNovelty: a SOM measures novelty/,
  );
});

it('times may be written as Barwire prints them, or pasted from a page', () => {
  const overrides = ['limits.flatAt=Fri\u00a022:00:00', 'limits.hours=08:00:00-24:00:00'].map(parseOverride);
  expect(() => loadStrategy('default', overrides)).not.toThrow();
  expect(() => loadStrategy('default', [parseOverride('learnFrom=2022')])).toThrow(/2022 .*write a date/);
});
