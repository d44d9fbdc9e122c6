// The clusters against labels, metadata and survival; and the curves of the fit itself.
import { mixture } from "./clusters.js";
import { GREY, clusterColour, clusterName, data, follow, level } from "./data.js";
import { brief, byId, element, fill, swatch, tableParts, whole } from "./dom.js";
import { categoryAxis, figure } from "./figures.js";

const GRID = { left: 56, right: 16, top: 12, bottom: 44 };
const named = (name, nameGap, more) => ({ name, nameLocation: "middle", nameGap, ...more });
const chip = (cluster) => element("span", {}, swatch(clusterColour(cluster)), clusterName(cluster));

function covariate({ name, test, p, measures, clusters, values }, at) {
  const isCounts = test.startsWith("chi");
  const cells = (row) => (isCounts ? [whole(row.reduce((sum, count) => sum + count)), mixture(measures, row, 12)] : row.map((value, column) => (column ? brief(value) : whole(value))));
  const parts = tableParts(["Cluster", ...(isCounts ? ["samples", "values"] : measures)], values.map((row, place) => [chip(clusters[place]), ...cells(row)]));
  const summary = element("summary", {}, element("strong", {}, name), p < 1e-15 ? ": p < 1e-15 " : `: p = ${p.toPrecision(2)} `, element("span", { className: "note" }, test));
  return element("details", { open: at < 2 }, summary, element("div", { className: "scroll" }, element("table", {}, ...parts)));
}

function describeSurvival() {
  const curves = level().survival;
  const series = curves.map(({ cluster, steps }) => ({ type: "line", step: "end", data: steps, showSymbol: false, color: clusterColour(cluster) }));
  const option = { series, xAxis: named("Time", 26), yAxis: named("Share without the event", 36, { max: 1 }), grid: GRID };
  return { option, height: 300, title: "Kaplan-Meier curves", legend: curves.map(({ cluster }) => [clusterName(cluster), clusterColour(cluster)]) };
}

function describeCounts() {
  const bars = data.scores.map(([count, value]) => ({ value, itemStyle: { color: count === level().count ? clusterColour(0) : GREY } }));
  const xAxis = categoryAxis(data.scores.map(([count]) => `${count}`), 9, named("Number of clusters", 26));
  return { option: { series: [{ type: "bar", data: bars, barMaxWidth: 40 }], xAxis, yAxis: named("Score", 36), grid: GRID }, height: 220, title: "The score of each number of clusters" };
}

function describeCurves() {
  const legend = data.curves.map(([name], at) => [name, data.labelColours[at]]);
  const series = data.curves.map(([, values], at) => ({ type: "line", data: values.map((value, step) => [step + 1, value]), showSymbol: false, color: legend[at][1] }));
  const type = data.curves.every(([, values]) => values.every((value) => value > 0)) ? "log" : "value";
  return { option: { series, xAxis: named("Step", 26, { minInterval: 1 }), yAxis: { type }, grid: GRID }, height: 220, title: "Progress of the fit", legend };
}

export function showEvidence() {
  for (const [id, describe] of [["survival", describeSurvival], ["counts", describeCounts], ["curves", describeCurves]]) {
    const shown = figure(id, describe);
    if (!shown) continue;
    follow(["level"], () => {
      shown.draw();
      const legend = byId(`${id}-legend`);
      if (legend) fill(legend, describe().legend.map(([name, colour]) => element("span", {}, swatch(colour), name)));
    });
  }
  follow(["level"], () => {
    if (byId("covariates")) fill(byId("covariates"), level().covariates.map(covariate));
    for (const cell of document.querySelectorAll("[data-score]")) cell.textContent = `${(100 * level().scores[cell.dataset.score]).toFixed(1)}%`;
    for (const cell of document.querySelectorAll(".count")) cell.textContent = level().count;
  });
}
