// Users' text reaches the page through textContent only.
const [canvas, tip, legend, choice] = ["map", "tip", "legend", "colour"].map((id) => document.getElementById(id));
const shade = (share) => `hsl(${10 + 205 * share} 70% 50%)`;
const schemes = {
  cluster: {
    colour: (at) => points.colours[points.cluster[at]],
    keys: Array.from({ length: points.clusterCount }, (_, number) => [number, points.colours[number]]),
  },
  confidence: {
    colour: (at) => shade(points.confidence[at]),
    keys: [0, 0.25, 0.5, 0.75, 1].map((share) => [`${100 * share}%`, shade(share)]),
  },
  label: {
    colour: (at) => points.colours[points.label[at]] ?? "#bbb",
    keys: points.labelNames.map((name, code) => [name, points.colours[code]]),
  },
};
let places = [];

function spread(values, length) {
  const low = Math.min(...values), range = Math.max(...values) - low || 1;
  return values.map((value) => 16 + ((value - low) / range) * (length - 32));
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas, scheme = schemes[choice.value];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d"), ys = spread(points.y, height);
  const radius = Math.max(1.2, Math.min(5, Math.sqrt((width * height) / ys.length) / 7));
  places = spread(points.x, width).map((x, at) => [x, height - ys[at]]);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.globalAlpha = 0.8;
  places.forEach(([x, y], at) => {
    pen.fillStyle = scheme.colour(at);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  });
  legend.replaceChildren(...scheme.keys.slice(0, 40).map(([name, colour]) => {
    const key = Object.assign(document.createElement("span"), { className: "chip", textContent: name });
    key.prepend(document.createElement("i"));
    key.firstChild.style.background = colour;
    return key;
  }));
}

function point({ offsetX: x, offsetY: y }) {
  const distances = places.map((place) => Math.hypot(place[0] - x, place[1] - y));
  const at = distances.indexOf(Math.min(...distances)), label = points.labelNames[points.label[at]];
  tip.hidden = distances[at] > 14;
  tip.textContent = `${points.id[at]}\ncluster ${points.cluster[at]}, confidence ${Math.round(100 * points.confidence[at])}%`
    + (label === undefined ? "" : `\nlabel ${label}`);
  const onLeft = x < canvas.clientWidth / 2;
  Object.assign(tip.style, { top: `${y + 12}px`, left: onLeft ? `${x + 8}px` : "", right: onLeft ? "" : `${canvas.clientWidth - x + 8}px` });
}

canvas.addEventListener("pointermove", point);
canvas.addEventListener("pointerdown", point);
canvas.addEventListener("mouseleave", () => (tip.hidden = true));
choice.addEventListener("change", draw);
addEventListener("resize", draw);
draw();
