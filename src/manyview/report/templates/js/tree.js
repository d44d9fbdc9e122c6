// How the clusters of the levels nest: a row for each level, and a box for each cluster, as wide as it is large.
import { clusterColour, data, follow, state, update } from "./data.js";
import { whole } from "./dom.js";
import { INK, PAPER, categoryAxis, figure, plainTip } from "./figures.js";

function nestedBoxes() {
  const boxes = [];
  let order = [0];
  data.levels.forEach(({ sizes, parents }, depth) => {
    const places = new Map(order.map((parent, place) => [parent, place]));
    order = sizes.map((_, cluster) => cluster).sort((one, other) => places.get(parents[one]) - places.get(parents[other]));
    let start = 0;
    for (const cluster of order) boxes.push([start, (start += sizes[cluster]), depth, cluster]);
  });
  return boxes;
}

function describeTree() {
  const boxes = nestedBoxes();
  const renderItem = ({ dataIndex }, api) => {
    const [start, end, depth, cluster] = boxes[dataIndex];
    const [[x, middle], [right]] = [api.coord([start, depth]), api.coord([end, depth])];
    const [isCurrent, width] = [depth === state.level, right - x];
    const isPicked = isCurrent && cluster === state.cluster;
    return {
      type: "rect",
      z2: Number(isPicked),
      shape: { x, y: middle - 12, width, height: 24 },
      style: { fill: isCurrent ? clusterColour(cluster) : "#dde2e8", stroke: isPicked ? INK : PAPER, lineWidth: isPicked ? 2 : Math.min(1, width / 4) },
      textContent: { style: { text: width > 8 * `${cluster}`.length + 2 ? `${cluster}` : "", fill: isCurrent ? PAPER : INK, fontSize: 11 } },
      textConfig: { position: "inside" },
    };
  };
  const option = {
    series: [{ type: "custom", renderItem, data: boxes, encode: { x: [0, 1], y: 2 }, progressive: 0 }],
    xAxis: { show: false, max: boxes.at(-1)[1] },
    yAxis: categoryAxis(data.levels.map(({ count }) => `${count} clusters`), 20, { inverse: true }),
    grid: { left: 84, right: 4, top: 2, bottom: 2 },
    tooltip: plainTip(({ value: [start, end, depth, cluster] }) => `Cluster ${cluster} of ${data.levels[depth].count}: ${whole(end - start)} samples`),
  };
  return { option, height: 28 * data.levels.length + 4, title: "How the clusters nest; a box is as wide as its cluster is large" };
}

export function showTree() {
  const tree = figure("tree", describeTree);
  if (!tree) return;
  tree.chart.on("click", ({ value }) => update({ level: value[2], cluster: value[3], sample: null }));
  follow(["level", "cluster"], tree.draw);
}
