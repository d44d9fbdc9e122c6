// The table of the selected samples: sorted, in pages, and saved as CSV.
import { clusterButton } from "./clusters.js";
import { categoryOf, data, follow, level, state, update } from "./data.js";
import { button, byId, download, fill, shortId, tableParts, whole } from "./dom.js";
import { FILTERS, selected, wordColumns } from "./selection.js";

const PAGE = 20;
const SHOWN_WORD_COLUMNS = 3;
const collator = new Intl.Collator("en", { numeric: true });
const fields = [
  { name: "id", value: (at) => data.ids[at], cell: (at) => button(`sample ${at}`, () => update({ sample: at }), at === state.sample, shortId(data.ids[at])) },
  { name: "cluster", value: (at) => level().cluster[at], cell: (at) => clusterButton(level().cluster[at]) },
  { name: "confidence", value: (at) => level().confidence[at] / 100, cell: (at) => (data.hasClusters ? `${level().confidence[at]}%` : "–") },
  ...(Object.keys(data.texts).length ? [{ name: "text", value: (at) => data.texts[at] ?? "" }] : []),
  ...wordColumns.map((column, at) => ({ name: column.name, value: (sample) => categoryOf(column, sample), hidden: at >= SHOWN_WORD_COLUMNS })),
];
let [listed, page, sortedBy, descending] = [[], 0, null, false];

function list() {
  [listed, page] = [selected(), 0];
  if (sortedBy) {
    const values = data.ids.map((_, at) => sortedBy.value(at));
    const compare = typeof values[0] === "string" ? collator.compare : (one, other) => one - other;
    listed.sort((one, other) => compare(values[one], values[other]) * (descending ? -1 : 1));
  }
  // An id that is typed in full comes first, and is ringed on the map.
  const exact = listed.findIndex((at) => data.ids[at].toLowerCase() === state.query.trim().toLowerCase());
  if (exact >= 0) listed.unshift(...listed.splice(exact, 1));
  if (exact >= 0 || (state.query && listed.length === 1)) update({ sample: listed[0] });
  drawPage();
}

function heading(field) {
  const sort = () => {
    [descending, sortedBy] = [sortedBy === field && !descending, field];
    list();
  };
  return button(`sort ${fields.indexOf(field)}`, sort, sortedBy === field, field.name, sortedBy === field ? (descending ? " ↓" : " ↑") : "");
}

function drawPage() {
  const [shown, first] = [fields.filter((field) => !field.hidden), page * PAGE];
  const rows = listed.slice(first, first + PAGE).map((at) => shown.map((field) => (field.cell ?? field.value)(at)));
  fill(byId("samples"), tableParts(shown.map(heading), rows));
  byId("tally").textContent = listed.length ? `${whole(first + 1)} to ${whole(first + rows.length)} of ${whole(listed.length)}` : "No sample fits.";
  byId("selected").textContent = listed.length < data.ids.length ? `${whole(listed.length)} selected` : "";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE >= listed.length;
}

// Text that a spreadsheet would run as a formula gets a leading quote, as in labels.csv.
function csvCell(value) {
  const text = /^'*[=+\-@\t\r]/.test(value) && Number.isNaN(Number(value)) ? `'${value}` : `${value}`;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function saveSelection() {
  const rows = [fields.map(({ name }) => name), ...listed.map((at) => fields.map(({ value }) => value(at)))];
  download("selection.csv", new Blob([`\ufeff${rows.map((row) => row.map(csvCell).join(",")).join("\n")}\n`], { type: "text/csv" }));
}

export function showTable() {
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).onclick = () => {
      page += step;
      drawPage();
    };
  }
  byId("save-selection").onclick = saveSelection;
  follow(FILTERS.filter((key) => key !== "window"), list);
  follow(["window"], () => state.inView && list());
  follow(["sample"], drawPage);
}
