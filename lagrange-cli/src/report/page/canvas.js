// What the scene and the charts share: colours, numbers as text, and a canvas that is sharp on any screen.

/** @typedef {CanvasRenderingContext2D} Pen */

/** A larger number is taken for infinite. */
const HUGE = 1e100;
/** Numbers in this range are written without an exponent. */
const PLAIN = { least: 1e-3, most: 1e5 };

/** @type {(name: string) => string} */
const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function append(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

/**
 * Clears a canvas, and gives it in CSS pixels.
 * @type {(canvas: HTMLCanvasElement) => {pen: Pen, width: number, height: number}}
 */
function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = "round";
  pen.lineJoin = "round";
  pen.font = "12px system-ui, sans-serif";
  return { pen, width, height };
}

/** @type {(pen: Pen, points: number[][], colour: string, width: number) => void} */
function stroke(pen, points, colour, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/** @type {(pen: Pen, centre: number[], radius: number, paint: string | CanvasGradient) => void} */
function disc(pen, [x, y], radius, paint) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = paint;
  pen.fill();
}

/**
 * The points of consecutive frames: by a line, or as dots where that would be false.
 * @type {(pen: Pen, points: number[][], colour: string, width: number) => void}
 */
function joinFrames(pen, points, colour, width) {
  if (!run.isCoarse) return stroke(pen, points, colour, width);
  for (const point of points) disc(pen, point, width, colour);
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * 1, 2 or 5 times a power of ten, at or above `rough`.
 * @type {(rough: number) => number}
 */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
}

/** @type {(value: number, digits: number) => string} */
function short(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= PLAIN.least && Math.abs(rounded) < PLAIN.most);
  return (isPlain ? String(rounded) : rounded.toExponential()).replace(/^-/, "−");
}

/**
 * The lowest and the highest number.
 * @type {(values: Series) => [number, number]}
 */
function extent(values) {
  let low = Infinity;
  let high = -Infinity;
  for (const value of values) {
    if (value === null || !(Math.abs(value) < HUGE)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 0];
}
