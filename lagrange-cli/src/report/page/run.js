// The run that the page shows. Every frame is one that was computed: nothing is ever blended between two.
"use strict";

/** @typedef {(number | null)[]} Series One value for each frame, or a single one if it never changes. */
/** @typedef {{text: string, points: number[][]}} Guide What a plan requires, as times and values. */
/** @typedef {{name: string, unit: string, values: Series, bounds: Guide[]}} Curve */
/** @typedef {{title: string, curves: Curve[]}} Panel */
/** @typedef {{shape: string, colour: string | null, values: Series[]}} Drawing */
/**
 * @typedef {object} Run
 * @property {string} name
 * @property {string} doc
 * @property {string} caption
 * @property {string[]} changes What flags have set.
 * @property {string[]} notes Each starts with its kind: error, warning or note.
 * @property {number[]} times
 * @property {boolean} isCoarse Whether a line from one frame to the next would be false.
 * @property {boolean} planar
 * @property {number[]} up
 * @property {Drawing[]} drawings
 * @property {Panel[]} panels
 * @property {[number, number][]} phases The places of a coordinate and its velocity in the first two panels.
 * @property {Panel} balance
 * @property {Guide[]} margins
 */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Run} */
const run = JSON.parse(byId("run").textContent ?? "");
const LAST_FRAME = run.times.length - 1;

/** @type {(series: Series, frame: number) => number} */
const valueAt = (series, frame) => series[Math.min(frame, series.length - 1)] ?? NaN;

/** @type {(drawing: Drawing, frame: number) => number[]} */
const valuesAt = (drawing, frame) => drawing.values.map((series) => valueAt(series, frame));

/** @type {(time: number) => number} */
function nearestFrame(time) {
  let before = 0;
  let after = LAST_FRAME;
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (run.times[middle] <= time) before = middle;
    else after = middle;
  }
  return time - run.times[before] < run.times[after] - time ? before : after;
}

/**
 * About so many frames, evenly spread, with the last.
 * @type {(count: number) => number[]}
 */
function someFrames(count) {
  const stride = Math.ceil(run.times.length / count);
  return [...run.times.keys()].filter((frame) => frame % stride === 0 || frame === LAST_FRAME);
}
