const [WIDTH, HEIGHT, LEFT, BOTTOM, EDGE] = [280, 220, 46, 34, 8];
const tip = document.getElementById("tip");

function scale(values, from, to) {
  const low = Math.min(...values), span = Math.max(...values) - low || 1;
  const place = (value) => from + ((value - low) / span) * (to - from);
  const rough = 10 ** Math.floor(Math.log10(span / 5));
  const step = rough * [1, 2, 5, 10].find((factor) => span / (rough * factor) <= 6);
  place.ticks = [];
  for (let i = Math.ceil(low / step); i * step <= low + span + 1e-9; i++) place.ticks.push(i * step);
  return place;
}

function draw(box, data, plot) {
  const number = (value) => String(+value.toPrecision(4)).replace(".", box.dataset.decimal);
  const figure = box.appendChild(document.createElement("figure"));
  figure.appendChild(document.createElement("figcaption")).textContent = plot.label;
  const canvas = figure.appendChild(document.createElement("canvas"));
  [canvas.width, canvas.height] = [2 * WIDTH, 2 * HEIGHT];
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  const x = scale(data.gold, LEFT + 4, WIDTH - EDGE), y = scale(plot.scores, HEIGHT - BOTTOM - 4, EDGE);
  const line = (colour, width, ...points) => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.beginPath();
    points.forEach((point) => pen.lineTo(...point));
    pen.stroke();
  };

  line("#1b1f24", 1, [LEFT, EDGE], [LEFT, HEIGHT - BOTTOM], [WIDTH - EDGE, HEIGHT - BOTTOM]);
  Object.assign(pen, { font: "11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  x.ticks.forEach((tick) => pen.fillText(number(tick), x(tick), HEIGHT - BOTTOM + 10));
  y.ticks.forEach((tick) => pen.fillText(number(tick), LEFT - 15, y(tick)));
  pen.fillText(box.dataset.gold, (LEFT + WIDTH) / 2, HEIGHT - 8);
  pen.save();
  pen.rotate(-Math.PI / 2);
  pen.fillText(box.dataset.score, (BOTTOM - HEIGHT) / 2, 7);
  pen.restore();
  pen.fillStyle = "rgb(31 78 121 / 0.4)";
  const dots = data.gold.map((gold, i) => [x(gold), y(plot.scores[i])]);
  for (const dot of dots) {
    pen.beginPath();
    pen.arc(...dot, 2, 0, 2 * Math.PI);
    pen.fill();
  }
  line("#d62728", 2, ...plot.line.map(([gold, score]) => [x(gold), y(score)]));

  canvas.onpointerleave = () => (tip.hidden = true);
  canvas.onpointermove = canvas.onpointerdown = (event) => {
    const distances = dots.map(([left, top]) => Math.hypot(left - event.offsetX, top - event.offsetY));
    const i = distances.indexOf(Math.min(...distances));
    tip.hidden = distances[i] > 20;
    const figures = `${box.dataset.gold} ${number(data.gold[i])} · ${box.dataset.score} ${number(plot.scores[i])}`;
    tip.textContent = [data.texts[0][i], data.texts[1][i], figures].join("\n");
    tip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - 420)) + "px";
    tip.style.top = Math.min(event.clientY + 14, innerHeight - tip.offsetHeight) + "px";
  };
}

for (const box of document.querySelectorAll(".plots")) {
  const data = JSON.parse(box.firstElementChild.textContent);
  data.plots.forEach((plot) => draw(box, data, plot));
}
