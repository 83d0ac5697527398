// The plots. Each keeps its curves in a picture of their own, and draws only the cursor anew.

/** @typedef {{seek: (frame: number) => void, redraw: () => void}} Cursor */

/** In pixels. */
const MARGIN = { left: 50, right: 8, top: 8, bottom: 22 };
const LABEL = { gap: 5, widest: 40 };
const CURVE = { width: 1.6, cursor: 3.5, dashes: [2, 4] };
/** A finger that has moved so far sideways scrubs. */
const SWIPE = 10;
const TICKS = 5;
const TICK_DIGITS = 8;
/** The room around the curves, as a share of their range, or of their value if they are level. */
const PADDING = { ofRange: 0.06, ofValue: 0.1 };
const LEVEL = 1e-7;

/** @type {(values: Series, share: number) => number[]} */
function paddedRange(values, share) {
  const [low, high] = extent(values);
  const isLevel = high - low <= LEVEL * Math.abs(high);
  const padding = isLevel ? PADDING.ofValue * Math.abs(high) || 1 : share * (high - low);
  return [low - padding, high + padding];
}

/**
 * The round values in a range.
 * @type {(range: number[]) => number[]}
 */
function ticksIn([low, high]) {
  const step = roundStep((high - low) / TICKS);
  return upTo(TICKS + 1)
    .map((tick) => (Math.ceil(low / step) + tick) * step)
    .filter((value) => value <= high);
}

class Chart {
  /**
   * @param {Panel} panel
   * @param {Cursor} cursor
   * @param {Guide[]} guides Drawn besides the curves' own bounds.
   */
  constructor({ title, curves }, cursor, guides = []) {
    this.cursor = cursor;
    this.guides = guides;
    /** @type {Series} */
    this.abscissa = run.times;
    const figure = append(byId("charts"), "figure");
    this.caption = append(figure, "figcaption");
    append(this.caption, "b", title);
    this.legend = new Legend(this.caption, curves, () => this.renew());
    this.shown = this.legend.shown();
    this.canvas = append(figure, "canvas");
    this.canvas.role = "img";
    this.canvas.ariaLabel = `A plot: ${title}`;
    this.backdrop = document.createElement("canvas");
    /** @type {(x: number, y: number) => number[]} From values to pixels. */
    this.place = () => [0, 0];
    this.listen();
  }

  /** @returns {boolean} */
  get isTimed() {
    return this.abscissa === run.times;
  }

  /**
   * A finger that lands may be about to scroll, so it seeks only by a tap or a swipe sideways.
   * @type {() => void}
   */
  listen() {
    /** @type {(event: MouseEvent) => void} */
    const seek = (event) => this.cursor.seek(this.nearest([event.offsetX, event.offsetY]));
    let landing = [0, 0];
    let isScrubbing = false;
    this.canvas.onclick = seek;
    this.canvas.onpointerdown = (event) => {
      landing = [event.clientX, event.clientY];
      isScrubbing = event.pointerType === "mouse" && event.button === 0;
      if (isScrubbing) seek(event);
    };
    this.canvas.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      const [aside, upright] = minus([event.clientX, event.clientY], landing).map(Math.abs);
      isScrubbing ||= aside > Math.max(SWIPE, upright);
      if (isScrubbing) seek(event);
    };
  }

  /** @type {(values: Series, frame: number) => number[]} */
  point(values, frame) {
    return this.place(valueAt(this.abscissa, frame), valueAt(values, frame));
  }

  /**
   * The frame under the pointer.
   * @type {(pointer: number[]) => number}
   */
  nearest(pointer) {
    const values = this.legend.entries[0]?.curve.values ?? [0];
    const distances = run.times.map((_, frame) => {
      const [dx, dy] = minus(this.point(values, frame), pointer);
      return Math.hypot(dx, this.isTimed ? 0 : dy);
    });
    return Math.max(0, distances.indexOf(extent(distances)[0]));
  }

  /** @type {(abscissa: Curve, curve: Curve) => void} */
  showOver(abscissa, curve) {
    this.abscissa = abscissa.values;
    this.legend.element.remove();
    this.legend = new Legend(this.caption, [{ ...curve, bounds: [] }], () => this.renew());
  }

  /** @type {() => void} */
  renew() {
    this.layOut();
    this.cursor.redraw();
  }

  /**
   * Draws the axes and the curves, after a change of size, theme or data.
   * @type {() => void}
   */
  layOut() {
    const { pen, width, height } = blank(this.canvas);
    this.shown = this.legend.shown();
    const guides = [
      ...this.guides.map(({ points }) => ({ points, colour: theme("ink") })),
      ...this.shown.flatMap(({ curve, colour }) => curve.bounds.map(({ points }) => ({ points, colour }))),
    ];
    const values = [
      ...this.shown.map(({ curve }) => curve.values),
      ...guides.map(({ points }) => points.map(([, y]) => y)),
    ];
    const xs = paddedRange(this.abscissa, this.isTimed ? 0 : PADDING.ofRange);
    const ys = paddedRange(values.flatMap(extent), PADDING.ofRange);
    this.place = (x, y) => [
      MARGIN.left + ((x - xs[0]) / (xs[1] - xs[0])) * (width - MARGIN.left - MARGIN.right),
      height - MARGIN.bottom - ((y - ys[0]) / (ys[1] - ys[0])) * (height - MARGIN.top - MARGIN.bottom),
    ];
    this.drawAxes(pen, xs, ys, width);
    for (const { curve, colour } of this.shown) {
      joinFrames(
        pen,
        run.times.map((_, frame) => this.point(curve.values, frame)),
        colour,
        CURVE.width,
      );
    }
    pen.setLineDash(CURVE.dashes);
    for (const { points, colour } of guides)
      stroke(
        pen,
        points.map(([x, y]) => this.place(x, y)),
        colour,
        1,
      );

    this.backdrop.width = this.canvas.width || 1;
    this.backdrop.height = this.canvas.height || 1;
    if (width > 0) this.backdrop.getContext("2d")?.drawImage(this.canvas, 0, 0);
  }

  /** @type {(pen: Pen, xs: number[], ys: number[], width: number) => void} */
  drawAxes(pen, xs, ys, width) {
    pen.fillStyle = theme("faint");
    pen.textBaseline = "top";
    for (const tick of ticksIn(xs)) {
      const line = ys.map((y) => this.place(tick, y));
      const [x, y] = line[0];
      stroke(pen, line, theme("grid"), 1);
      pen.textAlign = x + LABEL.widest / 2 > width ? "right" : "center";
      pen.fillText(short(tick, TICK_DIGITS) + (this.isTimed ? " s" : ""), x, y + LABEL.gap);
    }
    pen.textAlign = "right";
    pen.textBaseline = "middle";
    for (const tick of ticksIn(ys)) {
      const line = xs.map((x) => this.place(x, tick));
      const [x, y] = line[0];
      stroke(pen, line, theme("grid"), 1);
      pen.fillText(short(tick, TICK_DIGITS), x - LABEL.gap, y, x - LABEL.gap);
    }
  }

  /** @type {(frame: number) => void} */
  draw(frame) {
    this.legend.draw(frame);
    const { pen, width, height } = blank(this.canvas);
    pen.drawImage(this.backdrop, 0, 0, width, height);
    const [x] = this.point([0], frame);
    if (this.isTimed)
      stroke(
        pen,
        [MARGIN.top, height - MARGIN.bottom].map((y) => [x, y]),
        theme("faint"),
        1,
      );
    for (const { curve, colour } of this.shown) disc(pen, this.point(curve.values, frame), CURVE.cursor, colour);
  }
}

/**
 * A velocity against its coordinate, which a list chooses.
 * @type {(cursor: Cursor) => Chart}
 */
function phaseChart(cursor) {
  const pairs = run.phases.map(([q, qd]) => ({ q: run.panels[0].curves[q], qd: run.panels[1].curves[qd] }));
  const chart = new Chart({ title: "Phase", curves: [] }, cursor);
  const choice = append(chart.caption, "select");
  choice.ariaLabel = "The coordinate of the phase plot";
  for (const { q, qd } of pairs) choice.add(new Option(`${qd.name} over ${q.name}${q.unit && ` (${q.unit})`}`));
  choice.onchange = () => {
    const { q, qd } = pairs[choice.selectedIndex];
    chart.showOver(q, qd);
    chart.renew();
  };
  // The first that moves by more than rounding.
  const ranges = pairs.map(({ q }) => extent(q.values)).map(([low, high]) => high - low);
  choice.selectedIndex = ranges.findIndex((range) => range >= LEVEL * extent(ranges)[1]);
  chart.showOver(pairs[choice.selectedIndex].q, pairs[choice.selectedIndex].qd);
  return chart;
}

/**
 * How far a plan stays from a bound that is on no single variable.
 * @type {(margin: Guide, cursor: Cursor) => Chart}
 */
function marginChart(margin, cursor) {
  const zero = { text: "", points: margin.points.map(([t]) => [t, 0]) };
  return new Chart({ title: `The margin of ${margin.text}`, curves: [] }, cursor, [margin, zero]);
}

/** @type {(cursor: Cursor) => Chart[]} */
function allCharts(cursor) {
  /** @type {(curve: Curve) => boolean} */
  const tells = ({ values, bounds }) => values.length > 1 || values[0] !== 0 || bounds.length > 0;
  /** @type {(panels: Panel[]) => Chart[]} */
  const overTime = (panels) =>
    panels
      .filter((panel) => panel.curves.some((curve) => panel === run.balance || tells(curve)))
      .map((panel) => new Chart(panel, cursor));
  return [
    ...overTime(run.panels.slice(0, 2)),
    ...(run.phases.length > 0 ? [phaseChart(cursor)] : []),
    ...overTime([run.balance, ...run.panels.slice(2)]),
    ...run.margins.map((margin) => marginChart(margin, cursor)),
  ];
}
