// What the scene and the charts share: the run, and a canvas that is sharp on any screen.
"use strict";

/** @typedef {(number | null)[]} Series One value for each frame, or a single one if it never changes. */
/** @typedef {{name: string, values: Series}} Curve */
/** @typedef {{title: string, curves: Curve[]}} Panel */
/** @typedef {{shape: string, colour: string | null, values: Series[]}} Drawing */
/**
 * @typedef {{name: string, doc: string, caption: string, times: number[], planar: boolean, up: number[],
 *   drawings: Drawing[], panels: Panel[], phases: [number, number][], balance: Panel}} Run
 */

/** @param {string} id @returns {HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Run} */
const run = JSON.parse(byId("run").textContent ?? "");

/** The value at a frame, or between two. @param {Series} series @param {number} frame @returns {number} */
function valueAt(series, frame) {
  const before = Math.min(Math.floor(frame), series.length - 1);
  const [a, b] = [series[before] ?? NaN, series[Math.min(before + 1, series.length - 1)] ?? NaN];
  return frame === before ? a : a + (b - a) * (frame - before);
}

/** A colour of the current theme. @param {string} name @returns {string} */
const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {number} index @returns {string} */
const seriesColour = (index) => `c${index % 7}`;

/** Clears a canvas, and gives it in CSS pixels. @param {HTMLCanvasElement} canvas @returns {[CanvasRenderingContext2D, number, number]} */
function blank(canvas) {
  const { clientWidth, clientHeight } = canvas;
  [canvas.width, canvas.height] = [clientWidth * devicePixelRatio, clientHeight * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = pen.lineJoin = "round";
  pen.font = "11px system-ui, sans-serif";
  return [pen, clientWidth, clientHeight];
}

/** @param {CanvasRenderingContext2D} pen @param {number[][]} points @param {string} colour @param {number} width @returns {void} */
function stroke(pen, points, colour, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  [pen.strokeStyle, pen.lineWidth] = [colour, width];
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {number[]} centre @param {number} radius @param {string | CanvasGradient} paint @returns {void} */
function disc(pen, [x, y], radius, paint) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = paint;
  pen.fill();
}

/** 1, 2 or 5 times a power of ten, at or above `rough`. @param {number} rough @returns {number} */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
}

/** @param {number} value @param {number} digits @returns {string} */
function short(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e5);
  return (isPlain ? String(rounded) : rounded.toExponential()).replace(/^-/, "−");
}

/** The lowest and the highest number. @param {Series} values @returns {[number, number]} */
function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null && Math.abs(value) < 1e100) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : [0, 0];
}
