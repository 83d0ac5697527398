// The plots. Each keeps its curves in a picture of their own, and draws only the cursor anew.

const MARGIN = { left: 46, right: 8, top: 8, bottom: 20 };
const LEGEND_ENTRIES = 12;

class Chart {
  /** @param {string} title @param {Series} abscissa @param {Curve[]} curves @param {(frame: number) => void} seek */
  constructor(title, abscissa, curves, seek) {
    this.abscissa = abscissa;
    this.curves = curves;
    const figure = byId("charts").appendChild(document.createElement("figure"));
    this.caption = figure.appendChild(document.createElement("figcaption"));
    this.caption.appendChild(document.createElement("b")).textContent = title;
    this.legend = curves.slice(0, abscissa === run.times ? LEGEND_ENTRIES : 0).map((_, index) => {
      const entry = this.caption.appendChild(document.createElement("span"));
      entry.style.color = `var(--${seriesColour(index)})`;
      return entry;
    });
    this.canvas = figure.appendChild(document.createElement("canvas"));
    this.backdrop = document.createElement("canvas");
    /** From values to pixels. @type {(x: number, y: number) => number[]} */
    this.place = () => [0, 0];
    this.canvas.onpointerdown = this.canvas.onpointermove = (event) => {
      if (event.buttons === 1) seek(this.nearest(event.offsetX, event.offsetY));
    };
  }

  /** @param {number} frame @param {number} curve @returns {number[]} */
  point(frame, curve) {
    return this.place(valueAt(this.abscissa, frame), valueAt(this.curves[curve].values, frame));
  }

  /** The frame under the pointer. @param {number} x @param {number} y @returns {number} */
  nearest(x, y) {
    const distances = run.times.map((_, frame) => {
      const [px, py] = this.point(frame, 0);
      return this.abscissa === run.times ? Math.abs(px - x) : Math.hypot(px - x, py - y);
    });
    return Math.max(0, distances.indexOf(extent(distances)[0]));
  }

  /** Draws the axes and the curves, after a change of size, theme or data. @returns {void} */
  layOut() {
    const [pen, width, height] = blank(this.canvas);
    const isTimed = this.abscissa === run.times;
    const [xs, ys] = [this.abscissa, this.curves.flatMap((curve) => curve.values)].map(extent).map(([low, high], axis) => {
      const isFlat = high - low <= 1e-7 * Math.abs(high);
      const margin = isFlat ? Math.abs(high) / 10 || 1 : axis === 0 && isTimed ? 0 : 0.06 * (high - low);
      return [low - margin, high + margin];
    });
    this.place = (x, y) => [
      MARGIN.left + ((x - xs[0]) / (xs[1] - xs[0])) * (width - MARGIN.left - MARGIN.right),
      height - MARGIN.bottom - ((y - ys[0]) / (ys[1] - ys[0])) * (height - MARGIN.top - MARGIN.bottom),
    ];
    pen.fillStyle = theme("faint");
    [xs, ys].forEach(([low, high], axis) => {
      const step = roundStep((high - low) / 5);
      for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
        const line = axis === 0 ? ys.map((y) => this.place(tick * step, y)) : xs.map((x) => this.place(x, tick * step));
        stroke(pen, line, theme("grid"), 1);
        pen.textAlign = axis === 1 || line[0][0] > width - 20 ? "right" : "center";
        const label = short(tick * step, 8) + (axis === 0 && isTimed ? " s" : "");
        pen.fillText(label, line[0][0] - 5 * axis, line[0][1] + (axis === 0 ? 14 : 4), axis === 1 ? MARGIN.left - 5 : width);
      }
    });
    this.curves.forEach((_, curve) => stroke(pen, run.times.map((_, frame) => this.point(frame, curve)), theme(seriesColour(curve)), 1.6));
    [this.backdrop.width, this.backdrop.height] = [this.canvas.width || 1, this.canvas.height || 1];
    if (width > 0) this.backdrop.getContext("2d")?.drawImage(this.canvas, 0, 0);
  }

  /** @param {number} frame @returns {void} */
  draw(frame) {
    const [pen, width, height] = blank(this.canvas);
    pen.drawImage(this.backdrop, 0, 0, width, height);
    const [x] = this.point(frame, 0);
    if (this.abscissa === run.times) stroke(pen, [[x, MARGIN.top], [x, height - MARGIN.bottom]], theme("faint"), 1);
    this.curves.forEach((_, curve) => disc(pen, this.point(frame, curve), 3.5, theme(seriesColour(curve))));
    this.legend.forEach((entry, index) => {
      const { name, values } = this.curves[index];
      // A value would change the width of a crowded legend, and make the page jump.
      entry.textContent = this.curves.length > 2 ? name : `${name} ${short(valueAt(values, frame), 3)}`;
      entry.style.minWidth = this.curves.length > 2 ? "" : `${name.length + 8}ch`;
    });
  }
}

/** A velocity against its coordinate, which a list chooses. @param {(frame: number) => void} seek @param {() => void} redraw @returns {Chart} */
function phaseChart(seek, redraw) {
  const pairs = run.phases.map(([q, qd]) => [run.panels[0].curves[q], run.panels[1].curves[qd]]);
  const chart = new Chart("Phase", pairs[0][0].values, [pairs[0][1]], seek);
  const choice = chart.caption.appendChild(document.createElement("select"));
  choice.ariaLabel = "The coordinate of the phase plot";
  for (const [q, qd] of pairs) choice.add(new Option(`${qd.name} over ${q.name}`));
  choice.onchange = () => {
    const [q, qd] = pairs[choice.selectedIndex];
    [chart.abscissa, chart.curves] = [q.values, [qd]];
    chart.layOut();
    redraw();
  };
  return chart;
}

/** @param {(frame: number) => void} seek @param {() => void} redraw @returns {Chart[]} */
function allCharts(seek, redraw) {
  /** @param {Panel[]} panels @returns {Chart[]} */
  const timed = (panels) => panels.filter((panel) => panel.curves.some(({ values }) => values.length > 1 || panel === run.balance || values[0] !== 0)).map((panel) => new Chart(panel.title, run.times, panel.curves, seek));
  return [...timed(run.panels.slice(0, 2)), phaseChart(seek, redraw), ...timed([run.balance, ...run.panels.slice(2)])];
}
