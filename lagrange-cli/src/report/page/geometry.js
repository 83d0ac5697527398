// Vectors, and the faces and outlines of the shapes.

/** @typedef {number[]} Point */

const ORIGIN = [0, 0, 0];
const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
const SQUARE = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
];
const CYLINDER_STRIPS = 32;
const ELLIPSOID = { rings: 8, spokes: 16, holeAtPoles: 0.02 };
/** A round shape's values are its centre and its three axes, and then these. */
const RADIUS = 12;
const LENGTH = 13;

/**
 * a + factor b
 * @type {(a: Point, b: Point, factor: number) => Point}
 */
const plus = (a, b, factor) => a.map((entry, i) => entry + factor * b[i]);
/** @type {(a: Point, b: Point) => Point} */
const minus = (a, b) => plus(a, b, -1);
/** @type {(a: Point, b: Point) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Point, b: Point) => Point} */
const cross = (a, b) => [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
/** @type {(v: Point) => Point} */
const unit = (v) => v.map((entry) => entry / (Math.hypot(...v) || 1));
/** @type {(count: number) => number[]} */
const upTo = (count) => [...Array(count).keys()];
/** @type {(values: number[]) => Point[]} */
const triples = (values) => upTo(Math.floor(values.length / 3)).map((i) => values.slice(3 * i, 3 * i + 3));

/**
 * The lowest and the highest of each coordinate.
 * @type {(points: Point[]) => number[][]}
 */
const boxAround = (points) => [0, 1, 2].map((axis) => extent(points.map((point) => point[axis])));
/** @type {(points: Point[]) => number} */
const widthOf = (points) => Math.max(...boxAround(points).map(([low, high]) => high - low));
/** @type {(points: Point[]) => Point} */
const middleOf = (points) => boxAround(points).map(([low, high]) => (low + high) / 2);

/**
 * Two directions across an axis.
 * @type {(axis: Point) => Point[]}
 */
function across(axis) {
  const first = unit(cross(axis, AXES[Math.abs(axis[0]) < Math.SQRT1_2 ? 0 : 1]));
  return [first, cross(axis, first)];
}

/** @type {(centre: Point, axes: Point[], size: Point) => Point[][]} */
function boxFaces(centre, axes, size) {
  return [0, 1, 2].flatMap((k) => {
    const [i, j] = [(k + 1) % 3, (k + 2) % 3];
    const middles = [-0.5, 0.5].map((side) => plus(centre, axes[k], side * size[k]));
    return middles.map((middle) =>
      SQUARE.map(([a, b]) => plus(plus(middle, axes[i], (a * size[i]) / 2), axes[j], (b * size[j]) / 2)),
    );
  });
}

/**
 * The two ends, then the strips of the side.
 * @type {(centre: Point, axes: Point[], radius: number, length: number) => Point[][]}
 */
function cylinderFaces(centre, [x, y, z], radius, length) {
  const angles = upTo(CYLINDER_STRIPS).map((i) => (2 * Math.PI * i) / CYLINDER_STRIPS);
  const hubs = [-0.5, 0.5].map((end) => plus(centre, z, end * length));
  const [near, far] = hubs.map((hub) =>
    angles.map((angle) => plus(plus(hub, x, radius * Math.cos(angle)), y, radius * Math.sin(angle))),
  );
  const strips = angles.map((_, i) => {
    const next = (i + 1) % CYLINDER_STRIPS;
    return [near[i], near[next], far[next], far[i]];
  });
  return [near, far, ...strips];
}

/** @type {(centre: Point, axes: Point[], size: Point) => Point[][]} */
function ellipsoidFaces(centre, axes, size) {
  const { rings, spokes, holeAtPoles } = ELLIPSOID;
  /** @type {(ring: number, spoke: number) => Point} */
  const point = (ring, spoke) => {
    const down = (Math.PI * (ring + holeAtPoles)) / (rings + 2 * holeAtPoles);
    const round = (2 * Math.PI * spoke) / spokes;
    const direction = [Math.sin(down) * Math.cos(round), Math.sin(down) * Math.sin(round), Math.cos(down)];
    return direction.reduce((sum, share, i) => plus(sum, axes[i], (share * size[i]) / 2), centre);
  };
  /** @type {(i: number, j: number) => Point[]} */
  const face = (i, j) => [point(i, j), point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)];
  return upTo(rings).flatMap((ring) => upTo(spokes).map((spoke) => face(ring, spoke)));
}

/**
 * Points that a drawing reaches to.
 * @type {(shape: string, values: number[]) => Point[]}
 */
function outline(shape, values) {
  const [centre, ...axes] = triples(values);
  const diameter = 2 * values[RADIUS];
  /** @type {(size: Point) => Point[]} */
  const corners = (size) => boxFaces(centre, axes, size).slice(0, 2).flat();
  switch (shape) {
    case "box":
    case "ellipsoid":
      return corners(axes[3]);
    case "cylinder":
      return corners([diameter, diameter, values[LENGTH]]);
    case "capsule":
      return corners([diameter, diameter, values[LENGTH] + diameter]);
    case "sphere":
      return AXES.flatMap((axis) => [-1, 1].map((side) => plus(centre, axis, side * values[3])));
    case "joint":
    case "mass":
      return [centre];
    case "plane":
    case "force":
      return [];
    default:
      return triples(values);
  }
}
