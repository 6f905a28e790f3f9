import { InputError } from '../common/errors.ts';
import type { BarSeries } from '../market/bar-series.ts';
import { ForecastTable } from '../models/forecast-table.ts';
import type { MapView } from '../models/learner.ts';
import type { ModelJob } from '../models/online-model.ts';
import type { TrainedModel } from '../strategy/forecast-bars.ts';
import { ModelThread } from './model-thread.ts';
import { PooledModel } from './pooled-model.ts';
import type { SaveResponse } from './worker-protocol.ts';

/** For one model on one bar, live and on files alike. */
export const MODEL_STEP_TIMEOUT_MS = 10_000;

/** Runs one plugin model over a series on its own thread. Throws if it cannot be loaded, hangs or ends that thread. */
export async function runPlugin(
  job: ModelJob,
  bars: BarSeries,
  stepTimeoutMs = MODEL_STEP_TIMEOUT_MS,
): Promise<{ table: ForecastTable; forecaster: TrainedModel }> {
  const thread = new ModelThread(stepTimeoutMs);
  const model = new PooledModel(1, job, false);
  try {
    await thread.open(model);
    const table = bars.length > 0 ? await thread.forecast(model, bars) : ForecastTable.ofLength(0);
    const saved = await thread.queryModel<SaveResponse>(model, 'save');
    const map = await thread.queryModel<MapView>(model, 'map');
    const { failure = model.generationFailure?.failure, errorCode, warmup } = model;
    if (errorCode) throw new InputError(failure ?? '', { code: errorCode });
    const forecaster: TrainedModel = {
      failure,
      warmup,
      horizon: job.settings.horizon,
      mapView: () => map,
      save() {
        if (saved && !('failure' in saved)) return saved;
        throw new InputError(saved?.failure ?? failure ?? '', { code: 'model-failed' });
      },
      run() {
        const message = `The thread of plugin model "${job.name}" has ended. Use loadPlugins and Forecaster for a stream.`;
        throw new InputError(message, { code: 'plugin-thread-ended' });
      },
    };
    return { table, forecaster };
  } finally {
    await thread.close();
  }
}
