import { MinMaxScaler, StandardScaler, type Scaler } from '../../features/scalers.ts';
import { Matrix, scaleRows } from '../../math/matrix.ts';
import { Random } from '../../math/random.ts';
import { Som } from '../../models/som/som.ts';

export const MAP_SCALINGS = ['standard', 'min-max', 'none'] as const;
export const MAP_INITIALIZATIONS = ['data', 'random'] as const;
export const MAP_ORDERS = ['shuffled', 'file'] as const;

/** A value at the start of the training, and at its end. */
export type Schedule = readonly [start: number, end: number];

export interface MapSettings {
  grid: readonly [rows: number, columns: number];
  epochs: number;
  rate: Schedule;
  radius: Schedule;
  scaling: (typeof MAP_SCALINGS)[number];
  start: (typeof MAP_INITIALIZATIONS)[number];
  order: (typeof MAP_ORDERS)[number];
  seed: number;
}

/** A Kohonen map trained on all rows of a table, with its fitted scaler. */
export class FittedMap {
  readonly som: Som;
  private readonly scaler: Scaler;
  /** The minimum and maximum of each input, from which `getCentre` inverts the linear scaling. */
  private readonly extremes: Matrix;

  constructor(table: Matrix, settings: MapSettings) {
    const { columns } = table;
    const { scaling } = settings;
    this.som = new Som(...settings.grid, columns);
    this.scaler =
      scaling === 'min-max' ? new MinMaxScaler(columns) : new StandardScaler(scaling === 'none' ? [] : columns);
    this.extremes = Matrix.from([table.row(0), table.row(0)]);
    const [minima, maxima] = [this.extremes.row(0), this.extremes.row(1)];
    for (let index = 0; index < table.rows; index++) {
      const row = table.row(index);
      this.scaler.observe(row);
      for (let column = 0; column < columns; column++) {
        minima[column] = Math.min(minima[column], row[column]);
        maxima[column] = Math.max(maxima[column], row[column]);
      }
    }
    this.trainMap(scaleRows(table, this.scaler), settings);
  }

  /** For each row, the nearest unit, its distance in scaled units, and the second nearest unit. */
  findNearestUnits(table: Matrix): { units: Int32Array; distances: Float64Array; secondNearestUnits: Int32Array } {
    const { som } = this;
    const scaled = scaleRows(table, this.scaler);
    const units = new Int32Array(table.rows).map((_, row) => som.nearest(scaled.row(row)));
    return {
      units,
      distances: new Float64Array(table.rows).map((_, row) => som.distance(units[row], scaled.row(row))),
      secondNearestUnits: units.map((unit, row) => som.nearest(scaled.row(row), unit)),
    };
  }

  /** A unit's weights in the table's own units. */
  getCentre(unit: number): number[] {
    const [minima, maxima] = [this.extremes.row(0), this.extremes.row(1)];
    const scaled = scaleRows(this.extremes, this.scaler);
    const [from, to] = [scaled.row(0), scaled.row(1)];
    return Array.from(this.getWeights(unit), (weight, input) => {
      const fraction = (weight - from[input]) / (to[input] - from[input]);
      return minima[input] + fraction * (maxima[input] - minima[input]);
    });
  }

  /** The mean distance from a unit to those above, below and beside it; 0 on a map of one unit. */
  getNeighbourDistance(unit: number): number {
    const { columns, units } = this.som;
    const neighbours = [...new Set([unit - columns, unit - 1, unit + 1, unit + columns])].filter(
      (other) => other >= 0 && other < units && this.getGridOffsets(unit, other).reduce((a, b) => a + b) === 1,
    );
    return neighbours.reduce(
      (sum, other) => sum + this.som.distance(other, this.getWeights(unit)) / neighbours.length,
      0,
    );
  }

  /** Diagonal neighbours are adjacent. */
  areAdjacent(unit: number, other: number): boolean {
    return Math.max(...this.getGridOffsets(unit, other)) <= 1;
  }

  private getGridOffsets(unit: number, other: number): number[] {
    const { columns } = this.som;
    return [Math.floor(unit / columns) - Math.floor(other / columns), (unit % columns) - (other % columns)].map(
      Math.abs,
    );
  }

  private getWeights(unit: number): Float64Array {
    const { weights, inputs } = this.som;
    return weights.subarray(unit * inputs, (unit + 1) * inputs);
  }

  private trainMap(scaled: Matrix, { epochs, rate, radius, start, order, seed }: MapSettings): void {
    const { som } = this;
    const random = new Random(seed);
    if (start === 'random') initializeLikeMql5(som, seed);
    else {
      const rows = random.permutation(scaled.rows);
      for (let unit = 0; unit < som.units; unit++) som.setUnit(unit, scaled.row(rows[unit % rows.length]));
    }
    const steps = epochs * scaled.rows;
    for (let step = 0; step < steps;) {
      const shuffled = order === 'shuffled' ? random.permutation(scaled.rows) : undefined;
      for (let row = 0; row < scaled.rows; row++, step++) {
        som.learn(
          scaled.row(shuffled?.[row] ?? row),
          interpolateSchedule(rate, step / steps),
          interpolateSchedule(radius, step / steps),
        );
      }
    }
  }
}

/** Cubic decay, which leaves most of the steps for fine-tuning. */
function interpolateSchedule([start, end]: Schedule, progress: number): number {
  return end + (start - end) * (1 - progress) ** 3;
}

/** Weights from 0 to 1 as `MathRand() / 32767` gives them after `MathSrand(seed)`, input by input as the article does. */
function initializeLikeMql5({ weights, inputs, units }: Som, seed: number): void {
  let state = seed;
  for (let input = 0; input < inputs; input++) {
    for (let unit = 0; unit < units; unit++) {
      state = (Math.imul(state, 214_013) + 2_531_011) | 0;
      weights[unit * inputs + input] = ((state >>> 16) & 0x7fff) / 0x7fff;
    }
  }
}
