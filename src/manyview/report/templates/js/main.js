import { showClusters } from "./clusters.js";
import { showControls } from "./controls.js";
import { redraw } from "./data.js";
import { showEvidence } from "./evidence.js";
import { showHeatMaps } from "./heatmaps.js";
import { showMap } from "./map.js";
import { showTable } from "./table.js";
import { showTree } from "./tree.js";

for (const show of [showControls, showMap, showTree, showClusters, showTable, showHeatMaps, showEvidence]) show();

// A browser may restore the controls' old values after Back.
addEventListener("pageshow", ({ persisted }) => persisted && redraw());
addEventListener("beforeprint", () => document.querySelectorAll("#covariates details").forEach((one) => (one.open = true)));
document.body.dataset.ready = "";
