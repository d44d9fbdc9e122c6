// Users' text reaches the page as text nodes only.
export const byId = (id) => document.getElementById(id);
export const percent = (share) => (share === null ? "–" : share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const whole = (number) => number.toLocaleString("en");
export const brief = (number) => (number === null ? "" : `${Number(number.toPrecision(3))}`);
export const cut = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// Long ids often differ only at their ends.
export const shortId = (id) => element("span", { title: id }, id.length > 44 ? `${id.slice(0, 20)}…${id.slice(-20)}` : id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== undefined));
  return made;
}

export function swatch(colour) {
  const dot = element("i", { className: "swatch" });
  dot.style.background = colour;
  return dot;
}

export function button(key, onclick, pressed, ...children) {
  const made = element("button", { type: "button", onclick }, ...children);
  made.dataset.key = key;
  if (pressed !== null) made.setAttribute("aria-pressed", pressed);
  return made;
}

// Keeps the keyboard's focus on a button that is made anew.
export function fill(parent, children) {
  const key = parent.contains(document.activeElement) ? document.activeElement.dataset.key : undefined;
  parent.replaceChildren(...children.filter(Boolean));
  if (key !== undefined) [...parent.querySelectorAll("button")].find((one) => one.dataset.key === key)?.focus({ preventScroll: true });
}

export function tableParts(headings, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return [element("thead", {}, row("th", headings)), element("tbody", {}, ...rows.map((cells) => row("td", cells)))];
}

export function download(name, content) {
  const href = typeof content === "string" ? content : URL.createObjectURL(content);
  element("a", { href, download: name }).click();
}
