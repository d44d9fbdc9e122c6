// The table of all clusters, and the panel of the one that is picked.
import { clusterColour, clusterName, data, follow, level, markerColumn, pickCluster, state, update } from "./data.js";
import { button, byId, element, fill, percent, shortId, swatch, tableParts, whole } from "./dom.js";

export const clusterButton = (cluster) =>
  button(`${cluster}`, () => pickCluster(cluster), cluster === state.cluster, swatch(clusterColour(cluster)), clusterName(cluster));

// The most common of some counts, as "a 95%, b 3%".
export function mixture(names, counts, most) {
  const total = counts.reduce((sum, count) => sum + count, 0);
  const order = names.map((_, at) => at).filter((at) => counts[at]).sort((one, other) => counts[other] - counts[one]);
  return order.slice(0, most).map((at) => `${names[at]} ${percent(counts[at] / total)}`).join(", ") + (order.length > most ? ", …" : "");
}

function drawClusterTable() {
  const { sizes, stability, meanConfidence, markers } = level();
  const sure = (share) => percent(data.hasClusters ? share : null);
  const raised = (cluster) => (markers[cluster] ?? []).slice(0, 4).map(({ name, effect }) => `${name} ${effect > 0 ? "↑" : "↓"}`).join(", ");
  const rows = sizes.map((size, cluster) => [clusterButton(cluster), whole(size), sure(stability[cluster]), sure(meanConfidence[cluster]), raised(cluster)]);
  fill(byId("clusters"), tableParts(["Cluster", "Samples", "Stability", "Confidence", "Markers"], rows));
}

function relatives(cluster) {
  const link = (depth, other) => button(`${depth} ${other}`, () => update({ level: depth, cluster: other }), null, `${other}`);
  const [coarser, finer] = [data.levels[state.level - 1], data.levels[state.level + 1]];
  const children = finer?.parents.flatMap((parent, child) => (parent === cluster ? [link(state.level + 1, child), " "] : []));
  return element("p", { className: "note" },
    ...(coarser ? [`Among ${coarser.count} clusters, it is part of `, link(state.level - 1, level().parents[cluster]), element("br", {})] : []),
    ...(finer ? [`Among ${finer.count}, it is `, ...children] : []));
}

function markerRow({ name, view, marker, effect, auc }) {
  const colour = `${markerColumn(marker)}`;
  const title = marker === null ? name : button(`marker ${marker}`, () => update({ colour: state.colour === colour ? "cluster" : colour }), state.colour === colour, name);
  const difference = element("span", { className: effect > 0 ? "up" : "down" }, `${effect > 0 ? "+" : ""}${effect.toFixed(1)}`);
  return [element("span", {}, title, " ", element("span", { className: "note" }, view)), difference, percent(auc)];
}

function typicalSample(at) {
  const picture = data.pictures[at] ? element("img", { src: data.pictures[at], alt: "" }) : null;
  return button(`sample ${at}`, () => update({ sample: at }), state.sample === at, picture, element("span", {}, data.texts[at] ?? shortId(data.ids[at])));
}

function drawPanel() {
  const { cluster } = state;
  const { sizes, markers, typical } = level();
  byId("no-pick").hidden = cluster !== null;
  if (cluster === null) return fill(byId("picked"), []);
  const listed = markers[cluster] ?? [];
  fill(byId("picked"), [
    element("h3", {}, swatch(clusterColour(cluster)), `Cluster ${clusterName(cluster)}: ${whole(sizes[cluster])} samples`),
    relatives(cluster),
    listed.length && element("table", { className: "markers" }, ...tableParts(["Marker", "Difference", "AUC"], listed.map(markerRow))),
    listed.length && byId("marker-note").content.cloneNode(true),
    typical[cluster] && element("h3", {}, "Typical samples"),
    element("div", { className: "typical" }, ...(typical[cluster] ?? []).map(typicalSample)),
    element("p", {}, element("a", { href: "#sample-list" }, "Its members are in the table of samples.")),
  ]);
}

function drawGallery() {
  const rows = level().typical.map((own, cluster) => [clusterButton(cluster), element("div", { className: "typical" }, ...own.map(typicalSample))]);
  fill(byId("gallery"), tableParts(["Cluster", "Nearest to its mean"], rows));
}

export function showClusters() {
  follow(["level", "cluster"], drawClusterTable);
  follow(["level", "cluster", "colour", "sample"], drawPanel);
  if (byId("gallery")) follow(["level", "cluster", "sample"], drawGallery);
}
