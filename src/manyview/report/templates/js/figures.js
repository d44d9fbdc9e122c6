// Charts that can be saved with their title and legend.
import { button, byId, cut, download, element } from "./dom.js";

export const INK = "#1d2430";
export const PAPER = "#ffffff";
const ROW = 20;
const SAVED_WIDTH = 900;

// ECharts reads braces and tags in its own templates, so users' text only ever comes from functions.
export const plainTip = (describe) => ({ confine: true, formatter: (item) => element("div", { className: "tip" }, describe(item)) });
export const categoryAxis = (names, length, more) => ({
  type: "category",
  data: names.map((_, at) => at),
  axisTick: { show: false },
  axisLine: { show: false },
  axisLabel: { formatter: (at) => cut(names[at], length), hideOverlap: true },
  ...more,
});

// `describe(width)` gives the chart's option and height, its title, and its legend as pairs of a name and a colour.
// If it also gives a width, the chart scrolls sideways.
export function figure(id, describe) {
  const frame = byId(id);
  if (!frame) return null;
  const surface = element("div", { className: "chart" });
  const saving = ["SVG", "PNG"].map((kind) => button(kind, () => save(id, kind, describe), null, `Save ${kind}`));
  frame.append(element("div", { className: "wide" }, surface), element("div", { className: "saving" }, ...saving));
  const chart = echarts.init(surface, null, { width: 300, height: 100 });
  let room = 0;
  const draw = () => {
    room = frame.clientWidth || 600;
    const { option, height, title, width = room } = describe(room);
    surface.style.width = `${width}px`;
    Object.assign(surface, { role: "img", ariaLabel: title });
    chart.setOption({ animation: false, ...option }, { notMerge: true, lazyUpdate: true });
    if (chart.getWidth() !== width || chart.getHeight() !== height) chart.resize({ width, height });
  };
  new ResizeObserver(() => frame.clientWidth && frame.clientWidth !== room && draw()).observe(frame);
  return { chart, draw };
}

function legendShapes(legend, top, width) {
  const shapes = [];
  let [x, y] = [10, top];
  for (const [name, colour] of legend) {
    const length = 30 + echarts.format.getTextRect(name, "12px sans-serif").width;
    if (x + length > width && x > 10) [x, y] = [10, y + ROW];
    shapes.push({ type: "circle", shape: { cx: x + 5, cy: y + 6, r: 5 }, style: { fill: colour } });
    shapes.push({ type: "text", x: x + 14, y, style: { text: name, font: "12px sans-serif", fill: INK } });
    x += length;
  }
  return { shapes, bottom: y + (legend.length ? ROW : 0) };
}

function save(id, kind, describe) {
  const { option, height, title, legend = [], width = SAVED_WIDTH } = describe(SAVED_WIDTH);
  const caption = { type: "text", x: 10, y: height + 8, style: { text: title, font: "bold 13px sans-serif", fill: INK } };
  const { shapes, bottom } = legendShapes(legend, height + 32, width);
  const size = { width, height: bottom + 4 };
  const chart = kind === "SVG"
    ? echarts.init(null, null, { renderer: "svg", ssr: true, ...size })
    : echarts.init(element("div", {}), null, { devicePixelRatio: 2, ...size });
  const added = size.height - height;
  const grid = { ...option.grid, bottom: option.grid.bottom + added };
  chart.setOption({ ...option, grid, animation: false, backgroundColor: PAPER, graphic: [caption, ...shapes] });
  const picture = kind === "SVG" ? new Blob([chart.renderToSVGString()], { type: "image/svg+xml" }) : chart.getDataURL({ pixelRatio: 2 });
  download(`${id}.${kind.toLowerCase()}`, picture);
  chart.dispose();
}
