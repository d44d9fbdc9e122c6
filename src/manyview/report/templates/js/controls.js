// The choice of level and of colours. Each control is set from the state, never the other way round on loading.
import { data, follow, state, update } from "./data.js";
import { button, byId, element, fill } from "./dom.js";

const GROUPS = { label: "Labels", metadata: "Metadata", marker: "Markers" };

export function showControls() {
  follow(["level"], () => fill(byId("levels"), data.levels.map(({ count }, at) =>
    button(`${count}`, () => update({ level: at }), at === state.level, `${count}${at === data.chosen ? " ★" : ""}`))));
  const menu = byId("colour");
  const choices = data.columns.map((column, at) => ({ ...column, at })).sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
  for (const [group, label] of Object.entries(GROUPS)) {
    const own = choices.filter((column) => column.group === group);
    const options = own.map(({ name, view, at }) => element("option", { value: at }, view ? `${name} (${view})` : name));
    if (own.length) menu.append(element("optgroup", { label }, ...options));
  }
  menu.onchange = () => update({ colour: menu.value });
  byId("find").oninput = ({ target }) => update({ query: target.value, cluster: null });
  byId("doubtful").onchange = ({ target }) => update({ doubtful: target.checked });
  byId("in-view").onchange = ({ target }) => update({ inView: target.checked });
  byId("clear").onclick = () => update({ query: "", doubtful: false, inView: false, cluster: null, sample: null });
  follow(["colour", "query", "doubtful", "inView"], () => {
    menu.value = state.colour;
    byId("find").value = state.query;
    byId("doubtful").checked = state.doubtful;
    byId("in-view").checked = state.inView;
  });
}
