// Heat maps with a column for each cluster: of the markers, the views and the given labels.
import { data, describedClusters, follow, level, markerColumn, pickCluster, samples, shadeOf, state, update } from "./data.js";
import { percent, whole } from "./dom.js";
import { INK, PAPER, categoryAxis, figure, plainTip } from "./figures.js";

const BLUES = ["#f5f8fc", "#c6d8f0", "#8fb3e0", "#548cd0", "#24579f"];
const DIVERGING = ["#2c62a8", "#9dbde0", "#f7f7f7", "#eba79a", "#b5283b"];
const MOST_MARKER_ROWS = 40;
const NARROWEST_CELL = 8;

// `values` has a row for each name. `text` says what a cell holds, and `scale` is its range, colours and wording.
function heatMap(room, title, names, values, text, { range, colours, word }) {
  const clusters = describedClusters();
  const left = Math.min(0.36 * room, 14 + 7 * Math.min(34, Math.max(0, ...names.map((name) => name.length))));
  const width = Math.max(room, Math.ceil(left + 6 + NARROWEST_CELL * clusters.length));
  const cell = Math.min(64, (width - left - 6) / clusters.length);
  const strong = (value) => Math.abs(value) > 0.6 * range[1];
  const cells = values.flatMap((row, y) => row.flatMap((value, x) => (value === null ? [] : [{ value: [x, y, value], label: { color: strong(value) ? PAPER : INK } }])));
  const label = { show: cell >= 34, fontSize: 11, formatter: ({ value: [x, y] }) => text(y, x) };
  const option = {
    series: [{ type: "heatmap", data: cells, label, progressive: 0 }],
    xAxis: categoryAxis(clusters.map(String), 9, { position: "top", name: "Cluster", nameLocation: "middle", nameGap: 22 }),
    yAxis: categoryAxis(names, Math.floor((left - 10) / 7), { inverse: true }),
    visualMap: { show: false, min: range[0], max: range[1], inRange: { color: colours } },
    grid: { left, right: width - left - cell * clusters.length, top: 42, bottom: 4, outerBoundsMode: "none" },
    tooltip: plainTip(({ value: [x, y] }) => `${names[y]}\ncluster ${x}: ${text(y, x)}`),
  };
  const legend = colours.map((colour, step) => [word(range[0] + ((range[1] - range[0]) * step) / (colours.length - 1)), colour]);
  return { option, width, height: 46 + 20 * Math.max(names.length, 1), title, legend };
}

const SHARES = { range: [0, 1], colours: BLUES, word: percent };

// The picked cluster's markers, or else the best of each cluster, as far as there is room.
function shownMarkers() {
  const lists = level().markers.map((own) => own.filter(({ marker }) => marker !== null).map(({ marker }) => markerColumn(marker)));
  const each = Math.min(5, Math.max(1, Math.floor(MOST_MARKER_ROWS / lists.length)));
  return [...new Set(lists[state.cluster] ?? lists.flatMap((own) => own.slice(0, each)))].slice(0, MOST_MARKER_ROWS);
}

// Each cluster's mean, in standard deviations from the mean of all samples.
function clusterMeans(column) {
  const { cluster, count } = level();
  const [sums, sizes] = [new Float64Array(count), new Float64Array(count)];
  let [n, total, squares] = [0, 0, 0];
  for (const at of samples) {
    const shade = shadeOf(column, at);
    if (shade < 0) continue;
    sums[cluster[at]] += shade;
    sizes[cluster[at]] += 1;
    n += 1;
    total += shade;
    squares += shade * shade;
  }
  const spread = Math.sqrt(squares / n - (total / n) ** 2) || 1;
  return describedClusters().map((one) => (sizes[one] ? (sums[one] / sizes[one] - total / n) / spread : null));
}

function describeMarkers(width) {
  const columns = shownMarkers().map((at) => data.columns[at]);
  const [values, word] = [columns.map(clusterMeans), (value) => value.toFixed(1)];
  const title = "Markers: each cluster's mean, in standard deviations from that of all samples";
  return heatMap(width, title, columns.map(({ name }) => name), values, (y, x) => word(values[y][x]), { range: [-2, 2], colours: DIVERGING, word });
}

function describeViews(width) {
  const { support } = level();
  return heatMap(width, "Share of a cluster's neighbours, in one view, that are in the cluster", data.views, support, (y, x) => percent(support[y][x]), SHARES);
}

function describeLabels(width) {
  const { labels, counts } = level().confusion;
  const shares = counts.map((row) => row.map((count) => (count ? count / row.reduce((sum, one) => sum + one) : null)));
  return heatMap(width, "Samples by given label and cluster; the shade is the share of the label", labels, shares, (y, x) => whole(counts[y][x]), SHARES);
}

export function showHeatMaps() {
  for (const [id, describe, keys] of [["markers", describeMarkers, ["level", "cluster"]], ["views", describeViews, ["level"]], ["labels", describeLabels, ["level"]]]) {
    const shown = figure(id, describe);
    if (!shown) continue;
    shown.chart.on("click", ({ value: [x, y] }) => (id === "markers" ? update({ colour: `${shownMarkers()[y]}` }) : pickCluster(x)));
    follow(keys, shown.draw);
  }
}
