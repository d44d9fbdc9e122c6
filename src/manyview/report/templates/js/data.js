// The page's data, which report/payload.py wrote, and the state that all parts of the page follow.
const packed = Uint8Array.from(atob(document.getElementById("data").textContent), (letter) => letter.charCodeAt(0));
export const data = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
export const samples = data.ids.map((_, at) => at);
export const SHADES = 63;
export const GREY = "#9aa3ad";

export const state = {
  level: data.chosen,
  cluster: null,
  sample: null,
  colour: "cluster", // or "confidence", or the number of a column
  query: "",
  doubtful: false,
  inView: false,
  window: null, // the part of the map that is in view
};
const followers = [];

// Calls `draw` now, and whenever one of these parts of the state changes.
export function follow(keys, draw) {
  followers.push({ keys, draw });
  draw();
}

export function update(changes) {
  if ("level" in changes && changes.level !== state.level && !("cluster" in changes)) changes = { ...changes, cluster: null };
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const { keys, draw } of followers) if (keys.some((key) => changed.includes(key))) draw();
}

export const redraw = () => followers.forEach(({ draw }) => draw());
export const pickCluster = (cluster) => update({ cluster: cluster === state.cluster ? null : cluster, sample: null });
export const level = () => data.levels[state.level];
export const clusterColour = (cluster) => data.clusterColours[cluster] ?? GREY;
export const clusterName = (cluster) => (level().names[cluster] ? `${cluster} ${level().names[cluster]}` : `${cluster}`);
export const describedClusters = () => level().markers.map((_, cluster) => cluster);
export const markerColumn = (marker) => data.columns.findIndex((column) => column.group === "marker") + marker;
export const categoryOf = (column, sample) => column.categories[column.codes[sample]] ?? "";

// From 0 to SHADES, or negative for a gap.
export const shadeOf = (column, sample) => column.shades.charCodeAt(sample) - 35;
