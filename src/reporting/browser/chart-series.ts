import {
  BaselineSeries,
  CandlestickSeries,
  HistogramSeries,
  LineSeries,
  LineStyle,
  type IChartApi,
  type ISeriesApi,
  type SeriesDataItemTypeMap,
  type SeriesType,
  type UTCTimestamp,
} from 'lightweight-charts';
import type { Pane, Series } from '../view-model/blocks.ts';
import { computeExtent } from '../view-model/numeric-arrays.ts';
import { formatNumber } from '../view-model/format.ts';
import { getThemeColor } from './theme.ts';

export type SeriesApi = ISeriesApi<SeriesType>;

function addSeries(chart: IChartApi, paneIndex: number, digits: number, series: Series): SeriesApi {
  const commonOptions = {
    priceLineVisible: false,
    lastValueVisible: series.type === 'candles',
    priceFormat: {
      type: 'custom' as const,
      minMove: 10 ** -digits,
      formatter: (value: number) => formatNumber(value, { digits }),
    },
  };
  if (series.type === 'candles') {
    // Hollow and filled greys leave colour to the signals and the trades.
    const candleColor = getThemeColor('candle');
    const colors = {
      upColor: getThemeColor('card'),
      downColor: candleColor,
      borderColor: candleColor,
      wickColor: candleColor,
    };
    return chart.addSeries(CandlestickSeries, { ...commonOptions, ...colors }, paneIndex);
  }
  if (series.type === 'sides') return chart.addSeries(HistogramSeries, commonOptions, paneIndex);
  const color = getThemeColor(series.color ?? 'foreground');
  const lineOptions = { ...commonOptions, lineWidth: 1 as const, crosshairMarkerVisible: false };
  if (series.type === 'area') {
    const lines = { topLineColor: color, bottomLineColor: color };
    const fills = { bottomFillColor1: `${color}20`, bottomFillColor2: `${color}70` };
    return chart.addSeries(BaselineSeries, { ...lineOptions, ...lines, ...fills }, paneIndex);
  }
  const lineStyle = series.type === 'dashed' ? LineStyle.Dashed : LineStyle.Solid;
  const lineColor = series.background ? `${color}90` : color;
  return chart.addSeries(
    LineSeries,
    { ...lineOptions, color: lineColor, lineStyle, lineWidth: series.bold ? 2 : 1 },
    paneIndex,
  );
}

/** Adds a pane's series, still without data, and its levels. */
export function addPane(chart: IChartApi, paneIndex: number, pane: Pane): SeriesApi[] {
  const seriesApis = pane.series.map((series) => addSeries(chart, paneIndex, pane.digits, series));
  const { levels = [] } = pane;
  const line = { color: getThemeColor('muted'), lineWidth: 1 as const };
  for (const { value, faint } of levels) {
    const lineStyle = faint ? LineStyle.SparseDotted : LineStyle.Dashed;
    seriesApis[0].createPriceLine({ ...line, lineStyle, price: value, axisLabelVisible: !faint });
  }
  seriesApis[0].applyOptions({
    // Levels stay in view, however far the series is from them.
    autoscaleInfoProvider: (original: () => { priceRange: { minValue: number; maxValue: number } | null } | null) => {
      const info = original();
      if (!info?.priceRange) return info;
      const [minValue, maxValue] = computeExtent([
        ...Object.values(info.priceRange),
        ...levels.map(({ value }) => value),
      ]);
      return { ...info, priceRange: { minValue, maxValue } };
    },
  });
  // The legend overlays the top of the pane.
  seriesApis[0].priceScale().applyOptions({ scaleMargins: { top: Math.max(0.1, 28 / pane.height), bottom: 0.06 } });
  chart.panes()[paneIndex].setStretchFactor(pane.height);
  return seriesApis;
}

/** The points from `start` up to `end`. A missing value keeps its slot on the time axis. */
export function getSeriesPoints(
  series: Series,
  times: number[],
  start: number,
  end: number,
): SeriesDataItemTypeMap[SeriesType][] {
  const [long, short] = [getThemeColor('long'), getThemeColor('short')];
  return times.slice(start, end).map((seconds, offset) => {
    const index = start + offset;
    const time = seconds as UTCTimestamp;
    if (series.type === 'candles') {
      return {
        time,
        open: series.open[index],
        high: series.high[index],
        low: series.low[index],
        close: series.close[index],
      };
    }
    const value = series.values[index];
    if (!Number.isFinite(value)) return { time };
    if (series.type === 'sides') return { time, value, color: value > 0 ? long : short };
    return series.groups
      ? { time, value, color: series.groups.palette[series.groups.indexes[index]] }
      : { time, value };
  });
}
