// The animation: each drawing becomes strokes, balls and faces, which are painted from far to near.

/** @typedef {number[]} Point */
/** @typedef {{middle: Point, a: Point, b: Point, reach: number}} Patch */
/** @typedef {{depth: number, paint: () => void}} Piece */

/** @param {Point} a @param {Point} b @param {number} factor @returns {Point} a + factor b */
const plus = (a, b, factor) => a.map((entry, i) => entry + factor * b[i]);
/** @param {Point} a @param {Point} b @returns {number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @param {Point} a @param {Point} b @returns {Point} */
const cross = (a, b) => [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
/** @param {Point} v @returns {Point} */
const unit = (v) => v.map((entry) => entry / (Math.hypot(...v) || 1));
/** @param {number[]} values @returns {Point[]} */
const triples = (values) => Array.from({ length: Math.floor(values.length / 3) }, (_, i) => values.slice(3 * i, 3 * i + 3));
/** Two directions across an axis. @param {Point} axis @returns {Point[]} */
function across(axis) {
  const first = unit(cross(axis, Math.abs(axis[0]) < 0.9 ? [1, 0, 0] : [0, 1, 0]));
  return [first, cross(axis, first)];
}

/** @param {Point} centre @param {Point[]} axes @param {Point} size @returns {Point[][]} */
function boxFaces(centre, axes, size) {
  return [0, 1, 2].flatMap((k) => [-0.5, 0.5].map((side) => [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([a, b]) => {
    const [i, j] = [(k + 1) % 3, (k + 2) % 3];
    return plus(plus(plus(centre, axes[k], side * size[k]), axes[i], (a * size[i]) / 2), axes[j], (b * size[j]) / 2);
  })));
}

/** The two ends, then the strips of the side. @param {Point} centre @param {Point[]} axes @param {number} radius @param {number} length @returns {Point[][]} */
function cylinderFaces(centre, [x, y, z], radius, length) {
  const angles = Array.from({ length: 32 }, (_, i) => (i * Math.PI) / 16);
  const [near, far] = [-0.5, 0.5].map((end) =>
    angles.map((angle) => plus(plus(plus(centre, z, end * length), x, radius * Math.cos(angle)), y, radius * Math.sin(angle))));
  return [near, far, ...angles.map((_, i) => [near[i], near[(i + 1) % 32], far[(i + 1) % 32], far[i]])];
}

/** @param {Point} centre @param {Point[]} axes @param {Point} size @returns {Point[][]} */
function ellipsoidFaces(centre, axes, size) {
  /** @param {number} ring @param {number} spoke @returns {Point} */
  const point = (ring, spoke) => {
    const [down, round] = [((ring + 0.02) * Math.PI) / 8.04, (spoke * Math.PI) / 8];
    const direction = [Math.sin(down) * Math.cos(round), Math.sin(down) * Math.sin(round), Math.cos(down)];
    return axes.slice(0, 3).reduce((sum, axis, i) => plus(sum, axis, (direction[i] * size[i]) / 2), centre);
  };
  return Array.from({ length: 8 * 16 }, (_, i) => [[0, 0], [1, 0], [1, 1], [0, 1]].map(([a, b]) => point(Math.floor(i / 16) + a, (i % 16) + b)));
}

/** Points that a drawing reaches to. @param {string} shape @param {number[]} values @returns {Point[]} */
function outline(shape, values) {
  const [centre, ...axes] = triples(values);
  if (shape === "box" || shape === "ellipsoid") return boxFaces(centre, axes, axes[3]).flat();
  if (shape === "cylinder") return boxFaces(centre, axes, [2 * values[12], 2 * values[12], values[13]]).flat();
  if (shape === "capsule") return boxFaces(centre, axes, [2 * values[12], 2 * values[12], values[13] + 2 * values[12]]).flat();
  if (shape === "plane" || shape === "force") return [];
  if (shape === "sphere") return [-1, 1].map((side) => centre.map((entry) => entry + side * values[3]));
  return shape === "joint" || shape === "mass" ? [centre] : triples(values);
}

/** @param {number} frame @returns {Point[]} */
const pointsAt = (frame) => run.drawings.flatMap(({ shape, values }) => outline(shape, values.map((series) => valueAt(series, frame))));

/** @param {Point[]} points @returns {Point} */
const middle = (points) => points.reduce((sum, point) => plus(sum, point, 1 / points.length), [0, 0, 0]);

class Scene {
  /** @param {HTMLCanvasElement} canvas @param {() => void} redraw */
  constructor(canvas, redraw) {
    this.canvas = canvas;
    const frames = run.times.map((_, frame) => frame).filter((frame) => frame % Math.ceil(run.times.length / 150) === 0);
    const poses = frames.map(pointsAt);
    /** @param {Point[]} points @returns {number[][]} */
    const box = (points) => [0, 1, 2].map((axis) => extent(points.map((point) => point[axis])));
    /** @param {Point[]} points @returns {number} */
    const width = (points) => Math.max(...box(points).map(([low, high]) => high - low));
    /** Whether the view goes along with something that travels far beside its size. */
    this.follows = poses[0].length > 2 && width(poses.flat()) > 4 * Math.max(...poses.map(width));
    const reached = poses.flatMap((points) => points.map((point) => plus(point, middle(points), this.follows ? -1 : 0)));
    this.floor = box(poses.flat()).map(([low]) => low);
    const bounds = box(reached).map((ends) => ends.map((end) => (this.follows ? 1.6 * end : end)));
    const sizes = bounds.map(([low, high]) => high - low);
    this.size = Math.max(...sizes) || 1;
    this.centre = bounds.map(([low, high]) => (low + high) / 2);
    const isFlat = sizes[2] < 1e-9 * this.size && Math.abs(run.up[2]) < 1e-9;
    this.planar = run.planar || isFlat;
    /** The axis that is drawn upward, which stands against gravity. */
    this.upward = this.planar || Math.abs(run.up[1]) > Math.abs(run.up[2]) ? 1 : 2;
    this.view = { yaw: this.planar ? 0 : 0.6, pitch: this.planar ? 0 : 0.4, zoom: 1, x: 0, y: 0 };
    const [right, up] = this.axes();
    this.spans = [right, up].map((axis) => extent(reached.map((point) => dot(plus(point, this.centre, -1), axis))));
    this.listen(redraw);
  }

  /** A drag orbits, or pans in the plane. The wheel zooms, and a double click goes back. @param {() => void} redraw @returns {void} */
  listen(redraw) {
    const { canvas, view } = this;
    const home = { ...view };
    let last = [0, 0];
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      last = [event.clientX, event.clientY];
    };
    canvas.onpointermove = (event) => {
      if (!event.isPrimary || !canvas.hasPointerCapture(event.pointerId)) return;
      const [dx, dy] = [event.clientX - last[0], event.clientY - last[1]];
      last = [event.clientX, event.clientY];
      if (this.planar || event.shiftKey) [view.x, view.y] = [view.x + dx, view.y + dy];
      else [view.yaw, view.pitch] = [view.yaw - dx / 150, Math.max(-1.5, Math.min(1.5, view.pitch + dy / 150))];
      redraw();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      view.zoom = Math.max(0.1, Math.min(100, view.zoom * Math.exp(-event.deltaY / 600)));
      redraw();
    };
    canvas.ondblclick = () => {
      Object.assign(view, home);
      redraw();
    };
  }

  /** Right, up, and toward the viewer. @returns {Point[]} */
  axes() {
    const { yaw, pitch } = this.view;
    /** @param {Point} v @returns {Point} */
    const world = ([x, y, z]) => (this.upward === 2 ? [x, y, z] : [x, z, -y]);
    const right = world([Math.cos(yaw), Math.sin(yaw), 0]);
    const toward = world([Math.sin(yaw) * Math.cos(pitch), -Math.cos(yaw) * Math.cos(pitch), Math.sin(pitch)]);
    return [right, cross(toward, right), toward];
  }

  /** @param {number} frame @returns {void} */
  draw(frame) {
    const [pen, width, height] = blank(this.canvas);
    const [right, up, toward] = this.axes();
    const room = [width, height].map((pixels, i) => pixels / Math.max(this.spans[i][1] - this.spans[i][0], 0.3 * this.size));
    if (this.follows) this.centre = middle(pointsAt(frame));
    const scale = (this.follows ? 0.5 : 0.8) * Math.min(...room) * this.view.zoom;
    const [middleX, middleY] = this.spans.map(([low, high]) => (low + high) / 2);
    /** @param {Point} point @returns {Point} */
    const project = (point) => {
      const offset = plus(point, this.centre, -1);
      return [width / 2 + this.view.x + scale * (dot(offset, right) - middleX), height / 2 + this.view.y - scale * (dot(offset, up) - middleY), dot(offset, toward)];
    };
    const planes = run.drawings.filter(({ shape }) => shape === "plane");
    const step = roundStep(this.size / 10);
    if (this.planar || planes.length === 0) this.grid(pen, project, step);
    for (const { values, colour } of planes) this.plane(pen, project, step, triples(values.map((series) => valueAt(series, frame))), colour);
    const painter = new Painter(pen, project, scale, this.size, toward);
    run.drawings.forEach((drawing, index) => painter.add(drawing, index, frame));
    if (!this.planar) painter.pieces.sort((a, b) => a.depth - b.depth);
    for (const piece of painter.pieces) piece.paint();
    pen.fillStyle = theme("faint");
    pen.fillText(`grid ${short(step, 2)} m`, 12, height - 10);
  }

  /** The plane of the motion, or the floor. @param {CanvasRenderingContext2D} pen @param {(point: Point) => Point} project @param {number} step @returns {void} */
  grid(pen, project, step) {
    const normal = this.planar ? 2 : this.upward;
    const [a, b] = [1, 2].map((next) => [0, 1, 2].map((axis) => Number(axis === (normal + next) % 3)));
    const origin = this.floor.map((entry, axis) => (axis === normal ? entry : 0));
    this.lines(pen, project, step, this.patch(step, [origin, a, b]));
  }

  /** A solid plane lies behind all that stands on it. @param {CanvasRenderingContext2D} pen @param {(point: Point) => Point} project @param {number} step @param {Point[]} frame Its origin and its axes. @param {string | null} colour @returns {void} */
  plane(pen, project, step, frame, colour) {
    const patch = this.patch(step, frame);
    const { middle, a, b, reach } = patch;
    const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([i, j]) => project(plus(plus(middle, a, i * reach * step), b, j * reach * step)));
    const paint = colour !== null && CSS.supports("color", colour) ? colour : theme("metal");
    stroke(pen, corners, paint, this.planar ? 3 : 1);
    pen.fillStyle = `color-mix(in srgb, ${paint} 14%, transparent)`;
    pen.fill();
    if (!this.planar) this.lines(pen, project, step, patch);
  }

  /** The squares of a plane that are in view. @param {number} step @param {Point[]} frame @returns {Patch} */
  patch(step, [origin, a, b]) {
    const offset = plus(this.centre, origin, -1);
    const middle = [a, b].reduce((point, axis) => plus(point, axis, Math.round(dot(offset, axis) / step) * step), origin);
    return { middle, a, b, reach: Math.ceil(((this.planar ? 4 : this.follows ? 1.5 : 0.6) * this.size) / step) };
  }

  /** @param {CanvasRenderingContext2D} pen @param {(point: Point) => Point} project @param {number} step @param {Patch} patch @returns {void} */
  lines(pen, project, step, { middle, a, b, reach }) {
    const colour = theme("grid");
    for (let line = -reach; line <= reach; line++) {
      for (const [along, aside] of [[a, b], [b, a]]) {
        stroke(pen, [-reach, reach].map((end) => project(plus(plus(middle, along, end * step), aside, line * step))), colour, 1);
      }
    }
  }
}
