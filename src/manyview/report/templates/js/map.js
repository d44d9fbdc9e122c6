// The map of the samples, with its zoom and its legend.
import { colouring } from "./colouring.js";
import { categoryOf, clusterName, data, describedClusters, follow, level, pickCluster, samples, state, update } from "./data.js";
import { button, byId, element, fill, swatch } from "./dom.js";
import { INK, PAPER, figure, plainTip } from "./figures.js";
import { FILTERS, selected, wordColumns } from "./selection.js";

const MARGIN = 14;
const FAINT = "#e4e7eb";
const extent = [data.x, data.y].map((values) => values.reduce((most, value) => Math.max(most, value), 1));
const ranges = [[0, 100], [0, 100]]; // of each axis, in per cent
let drawn = []; // the samples of each series
let legend = [];

function dots(members, colour, size) {
  const points = Float32Array.from(members.flatMap((at) => [data.x[at], data.y[at]]));
  return { type: "scatter", data: points, dimensions: ["x", "y"], symbolSize: size, large: samples.length > 3000, largeThreshold: 1, progressive: 0, itemStyle: { color: colour, opacity: 0.85 } };
}

// A cluster's number stands on the member that is nearest to the median of them all.
function centres() {
  const members = describedClusters().map(() => []);
  for (const at of samples) members[level().cluster[at]]?.push(at);
  return members.flatMap((own, cluster) => {
    if (!own.length) return [];
    const [x, y] = [data.x, data.y].map((values) => Int32Array.from(own, (at) => values[at]).sort()[own.length >> 1]);
    const distance = (at) => Math.hypot(data.x[at] - x, data.y[at] - y);
    const nearest = own.reduce((best, at) => (distance(at) < distance(best) ? at : best));
    return [[data.x[nearest], data.y[nearest], cluster]];
  });
}

function about(at) {
  const words = wordColumns.slice(0, 4).map((column) => `${column.name}: ${categoryOf(column, at)}`);
  const sure = data.hasClusters ? `, confidence ${level().confidence[at]}%` : "";
  return [data.ids[at], `cluster ${clusterName(level().cluster[at])}${sure}`, ...words, data.texts[at] ?? ""].join("\n").trim();
}

// Both axes have one scale, so the map is never stretched.
function axes(width, height) {
  const sides = [width - 2 * MARGIN, height - 2 * MARGIN];
  const perPixel = 1.06 * Math.max(extent[0] / sides[0], extent[1] / sides[1]);
  return sides.map((side, axis) => ({ show: false, min: (extent[axis] - side * perPixel) / 2, max: (extent[axis] + side * perPixel) / 2 }));
}

function describeMap(width) {
  const height = Math.round(Math.min(620, Math.max(300, 0.8 * width)));
  const { title, keys, classOf } = colouring();
  const [chosen, groups, used] = [new Set(selected()), keys.map(() => []), new Set()];
  const others = samples.filter((at) => !chosen.has(at));
  for (const at of samples) used.add(classOf(at));
  for (const at of chosen) groups[classOf(at)].push(at);
  const size = Math.min(11, Math.max(2, Math.sqrt((width * height) / samples.length) / 3.2));
  const series = [dots(others, FAINT, size), ...groups.map((own, at) => dots(own, keys[at][1], chosen.size < 30 ? Math.max(size, 9) : size))];
  const ring = state.sample === null ? [] : [[data.x[state.sample], data.y[state.sample]]];
  series.push({ type: "scatter", data: ring, silent: true, z: 5, symbolSize: 20, itemStyle: { color: "transparent", borderColor: INK, borderWidth: 2, opacity: 1 } });
  const label = { show: true, formatter: ({ value }) => `${value[2]}`, color: INK, fontWeight: "bold", fontSize: 13, textBorderColor: PAPER, textBorderWidth: 3, position: "top", distance: size + 2 };
  series.push({ type: "scatter", data: level().count > 1 ? centres() : [], z: 6, silent: true, symbolSize: 0.1, label, labelLayout: { hideOverlap: true }, itemStyle: { opacity: 1 } });
  drawn = [others, ...groups];
  legend = keys.map((key, at) => [...key, at]).filter((_, at) => used.has(at));
  const [xAxis, yAxis] = axes(width, height);
  const dataZoom = ranges.map(([start, end], axis) => ({ type: "inside", [axis ? "yAxisIndex" : "xAxisIndex"]: 0, filterMode: "none", start, end, throttle: 30 }));
  const tooltip = plainTip(({ seriesIndex, dataIndex }) => about(drawn[seriesIndex][dataIndex]));
  const grid = { left: MARGIN, right: MARGIN, top: MARGIN, bottom: MARGIN };
  return { option: { series, xAxis, yAxis, dataZoom, tooltip, grid }, height, legend, title: `Map of the samples, coloured by ${title}` };
}

function drawLegend() {
  fill(byId("legend"), legend.map(([name, colour, at]) =>
    state.colour === "cluster" && at < level().markers.length
      ? button(`${at}`, () => pickCluster(at), at === state.cluster, swatch(colour), name)
      : element("span", {}, swatch(colour), name)));
}

export function showMap() {
  const { chart, draw } = figure("map", describeMap);
  const noteWindow = () => {
    const [xAxis, yAxis] = axes(chart.getWidth(), chart.getHeight());
    update({ window: [xAxis, yAxis].flatMap(({ min, max }, axis) => ranges[axis].map((share) => min + ((max - min) * share) / 100)) });
  };
  const move = (factor, shifts = [0, 0]) => {
    ranges.forEach(([start, end], axis) => {
      const half = Math.min(50, Math.max(0.05, (factor * (end - start)) / 2));
      const middle = Math.min(100 - half, Math.max(half, (start + end) / 2 + shifts[axis] * half));
      chart.dispatchAction({ type: "dataZoom", dataZoomIndex: axis, start: middle - half, end: middle + half });
    });
  };
  chart.on("datazoom", () => {
    chart.getModel().eachComponent("dataZoom", (zoom, axis) => (ranges[axis] = zoom.getPercentRange()));
    noteWindow();
  });
  chart.on("click", ({ seriesIndex, dataIndex }) => {
    const sample = drawn[seriesIndex][dataIndex];
    update({ sample, cluster: level().cluster[sample] });
  });
  byId("zoom-in").onclick = () => move(0.5);
  byId("zoom-out").onclick = () => move(2);
  byId("zoom-reset").onclick = () => move(Infinity);
  byId("map").onkeydown = (event) => {
    const shifts = { ArrowLeft: [-0.4, 0], ArrowRight: [0.4, 0], ArrowUp: [0, 0.4], ArrowDown: [0, -0.4] }[event.key];
    const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    if (!shifts && !factor) return;
    event.preventDefault();
    move(factor ?? 1, shifts);
  };
  follow([...FILTERS.filter((key) => key !== "window"), "colour", "sample"], () => {
    draw();
    drawLegend();
  });
}
