// How the map is coloured: each sample's class, and each class's name and colour.
import { GREY, SHADES, clusterColour, clusterName, data, describedClusters, level, shadeOf, state } from "./data.js";
import { brief } from "./dom.js";

const SCALE = ["#d9dde3", "#b9d3dd", "#86c0cc", "#4fa5bd", "#3585b0", "#3a5fa4", "#413b8f", "#3a1160"];

function scale(title, low, high, shade, unit = "") {
  const edge = (step) => brief(low + ((high - low) * step) / SCALE.length);
  const name = (step) => (step ? `from ${edge(step)}${unit}` : `under ${edge(1)}${unit}`);
  return {
    title,
    keys: [...SCALE.map((colour, step) => [name(step), colour]), ["no value", "#f0d9b5"]],
    classOf: (at) => (shade(at) < 0 ? SCALE.length : Math.min(Math.floor(shade(at) * SCALE.length), SCALE.length - 1)),
  };
}

export function colouring() {
  const { cluster, confidence, count } = level();
  if (state.colour === "cluster") {
    const keys = describedClusters().map((one) => [clusterName(one), clusterColour(one)]);
    const rest = [`${count - keys.length} smaller clusters`, GREY];
    return { title: "cluster", keys: [...keys, rest], classOf: (at) => Math.min(cluster[at], keys.length) };
  }
  if (state.colour === "confidence") return scale("confidence", 0, 100, (at) => confidence[at] / 100, "%");
  const column = data.columns[state.colour];
  const title = column.view ? `${column.name} (${column.view}; ${column.scale})` : column.name;
  if (column.shades) return scale(title, column.low, column.high, (at) => shadeOf(column, at) / SHADES);
  const keys = column.categories.slice(0, data.labelColours.length).map((name, code) => [name, data.labelColours[code]]);
  const classOf = (at) => (column.codes[at] < 0 ? keys.length + 1 : Math.min(column.codes[at], keys.length));
  return { title, keys: [...keys, [`${column.categories.length - keys.length} more`, GREY], ["none", "#d9dde3"]], classOf };
}
