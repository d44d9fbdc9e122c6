// The samples that pass the filters. The map highlights them, and the table lists them.
import { categoryOf, data, level, samples, state } from "./data.js";

export const FILTERS = ["level", "cluster", "query", "doubtful", "inView", "window"];
export const DOUBTFUL_BELOW = 50;
export const wordColumns = data.columns.filter((column) => column.categories);

export function selected() {
  const { cluster, confidence } = level();
  const query = state.query.trim().toLowerCase();
  const mentions = (at) =>
    data.ids[at].toLowerCase().includes(query)
    || data.texts[at]?.toLowerCase().includes(query)
    || wordColumns.some((column) => categoryOf(column, at).toLowerCase() === query);
  const [left, right, low, high] = (state.inView && state.window) || [-Infinity, Infinity, -Infinity, Infinity];
  return samples.filter((at) =>
    (state.cluster === null || cluster[at] === state.cluster)
    && (!state.doubtful || confidence[at] < DOUBTFUL_BELOW)
    && data.x[at] >= left && data.x[at] <= right && data.y[at] >= low && data.y[at] <= high
    && (!query || mentions(at)));
}
