// The shapes of the drawings, as pieces that each have a depth.

/** @typedef {{depth: number, paint: () => void}} Piece */

/** As shares of the scene's size. */
const SIZES = {
  point: 0.025,
  mass: 0.045,
  rod: 0.022,
  joint: 0.06,
  coil: 0.03,
  arrowhead: 0.03,
  force: 0.2,
  decal: 1e-6,
  stride: 0.003,
};
/** In pixels. */
const WIDTHS = { line: 4, arrow: 3, spring: 2, mark: 2, trail: 2, path: 1.5, edge: 1 };
/** @type {Record<string, string>} */
const COLOURS = {
  sphere: "c1",
  trace: "c1",
  mass: "c1",
  arrow: "c2",
  force: "c2",
  joint: "c0",
  cylinder: "c0",
  capsule: "c0",
};
const PIECES_OF_LINE = 8;
const SPRING = { corners: 14, straightEnd: 0.1 };
/** A trail is this share of the run, but has at most so many corners. A whole path with more would be a blot. */
const TRAIL = { share: 1 / 6, mostCorners: 600, opacity: 0.65 };
const PATH = { mostCorners: 8000, opacity: 0.14 };
/** The usual force is this quantile of those that act, and an impact is cut at so many times that. */
const FORCE = { quantile: 0.75, most: 2.5 };
/** In percent, for a face that is seen from its side. */
const DARKEST = 40;
const EDGE_ON = 1e-6;

/** @type {() => number} */
function usualForce() {
  const forces = run.drawings.filter(({ shape }) => shape === "force");
  const sizes = forces.flatMap((force) =>
    run.times.map((_, frame) => Math.hypot(...valuesAt(force, frame).slice(0, 3))),
  );
  const acting = sizes.filter((size) => size > 0).sort((a, b) => a - b);
  return acting[Math.floor(FORCE.quantile * acting.length)] ?? 1;
}
const USUAL_FORCE = usualForce();

/** @type {(drawing: Drawing) => string} */
const colourOf = ({ shape, colour }) =>
  colour !== null && CSS.supports("color", colour) ? colour : theme(COLOURS[shape] ?? "metal");

/** @type {Map<Drawing, number[]>} */
const cornersOfPaths = new Map();

/**
 * The frames of a trace, without those that are less than `stride` from the corner before.
 * @type {(drawing: Drawing, stride: number) => number[]}
 */
function cornersOf(drawing, stride) {
  const known = cornersOfPaths.get(drawing);
  if (known) return known;
  const corners = [0];
  for (const frame of run.times.keys()) {
    const way = minus(valuesAt(drawing, frame), valuesAt(drawing, corners[corners.length - 1]));
    if (!(Math.hypot(...way) < stride)) corners.push(frame);
  }
  cornersOfPaths.set(drawing, corners);
  return corners;
}

/** Collects the pieces of one picture. */
class Painter {
  /**
   * @param {Pen} pen
   * @param {Shot} shot
   * @param {number} size Of the scene.
   */
  constructor(pen, { project, scale, axes }, size) {
    this.pen = pen;
    this.project = project;
    this.scale = scale;
    this.toward = axes[2];
    this.size = size;
    /** @type {Piece[]} */
    this.pieces = [];
  }

  /** @type {(drawing: Drawing, frame: number) => void} */
  add(drawing, frame) {
    const values = valuesAt(drawing, frame);
    if (!values.every(Number.isFinite)) return;
    const points = triples(values);
    const [centre, ...axes] = points;
    const colour = colourOf(drawing);
    switch (drawing.shape) {
      case "plane":
        return;
      case "sphere":
        return this.ball(centre, values[3] || SIZES.point * this.size, colour);
      case "mass":
        return this.ball(centre, SIZES.mass * this.size * values[3], colour);
      case "box":
        return this.solid(boxFaces(centre, axes, axes[3]), centre, colour);
      case "ellipsoid":
        return this.solid(ellipsoidFaces(centre, axes, axes[3]), centre, colour);
      case "cylinder":
        return this.wheel(centre, axes, values[RADIUS], values[LENGTH], colour);
      case "capsule":
        return this.capsule(centre, axes[2], values[RADIUS], values[LENGTH], colour);
      case "joint":
        return this.joint(centre, axes[0], colour);
      case "force":
        return this.force(points[1], points[0], colour);
      case "trace":
        return this.trace(drawing, frame, colour);
      case "spring":
        return this.spring(points[0], points[1], colour);
      case "arrow":
        return this.arrow(points[0], points[1], colour);
      case "rod":
        return this.line(points, colour, SIZES.rod * this.size * this.scale);
      default:
        return this.line(points, colour, WIDTHS.line);
    }
  }

  /** @type {(depth: number, paint: () => void) => void} */
  at(depth, paint) {
    this.pieces.push({ depth, paint });
  }

  /**
   * In short pieces, so that each has a depth of its own.
   * @type {(points: Point[], colour: string, width: number) => void}
   */
  line(points, colour, width) {
    points.slice(1).forEach((end, i) => {
      const along = minus(end, points[i]);
      for (const piece of upTo(PIECES_OF_LINE)) {
        const ends = [piece, piece + 1].map((at) => this.project(plus(points[i], along, at / PIECES_OF_LINE)));
        this.at(Math.min(ends[0][2], ends[1][2]), () => stroke(this.pen, ends, colour, width));
      }
    });
  }

  /** @type {(centre: Point, radius: number, colour: string) => void} */
  ball(centre, radius, colour) {
    const [x, y, depth] = this.project(centre);
    const pixels = Math.abs(radius) * this.scale;
    this.at(depth + radius, () => {
      const light = this.pen.createRadialGradient(x - pixels / 3, y - pixels / 3, 0, x, y, pixels);
      light.addColorStop(0, "#ffffff70");
      light.addColorStop(0.6, "#ffffff00");
      light.addColorStop(1, "#00000030");
      for (const paint of [colour, light]) disc(this.pen, [x, y], pixels, paint);
    });
  }

  /**
   * From any side it is a thick line with round ends.
   * @type {(centre: Point, axis: Point, radius: number, length: number, colour: string) => void}
   */
  capsule(centre, axis, radius, length, colour) {
    const ends = [-0.5, 0.5].map((end) => this.project(plus(centre, axis, end * length)));
    const layers = [
      { paint: `color-mix(in srgb, ${colour}, black 25%)`, share: 1 },
      { paint: colour, share: 0.8 },
      { paint: "#ffffff30", share: 0.3 },
    ];
    this.at(this.project(centre)[2] + radius, () => {
      for (const { paint, share } of layers) stroke(this.pen, ends, paint, share * 2 * radius * this.scale);
    });
  }

  /** @type {(centre: Point, axis: Point, colour: string) => void} */
  joint(centre, axis, colour) {
    const faces = cylinderFaces(centre, [...across(axis), axis], SIZES.rod * this.size, SIZES.joint * this.size);
    this.solid(faces, centre, colour);
  }

  /**
   * It is drawn over the solids.
   * @type {(point: Point, force: Point, colour: string) => void}
   */
  force(point, force, colour) {
    const length = SIZES.force * this.size * Math.min(Math.hypot(...force) / USUAL_FORCE, FORCE.most);
    const first = this.pieces.length;
    if (length > 0) this.arrow(point, plus(point, unit(force), length), colour);
    for (const piece of this.pieces.slice(first)) piece.depth = HUGE;
  }

  /**
   * A convex body, of which only the faces that look at the viewer show.
   * @type {(faces: Point[][], centre: Point, colour: string) => void}
   */
  solid(faces, centre, colour) {
    for (const face of faces) {
      const normal = unit(cross(minus(face[1], face[0]), minus(face[2], face[1])));
      // It is zero for a body without thickness, which shows from both sides.
      const outward = Math.sign(dot(normal, minus(face[0], centre)));
      const facing = dot(normal, this.toward);
      if (outward !== 0 && facing * outward < EDGE_ON) continue;
      const corners = face.map(this.project);
      const shaded = `color-mix(in srgb, ${colour}, black ${DARKEST * (1 - Math.abs(facing))}%)`;
      this.at(corners.reduce((sum, corner) => sum + corner[2], 0) / corners.length, () => {
        stroke(this.pen, [...corners, corners[0]], shaded, WIDTHS.edge);
        this.pen.fillStyle = shaded;
        this.pen.fill();
      });
    }
  }

  /**
   * A cylinder with a mark on its nearer end, which shows that it turns.
   * @type {(centre: Point, axes: Point[], radius: number, length: number, colour: string) => void}
   */
  wheel(centre, axes, radius, length, colour) {
    this.solid(cylinderFaces(centre, axes, radius, length), centre, colour);
    const hub = plus(centre, axes[2], (Math.sign(dot(axes[2], this.toward)) * length) / 2);
    const ends = [hub, plus(hub, axes[0], radius - WIDTHS.mark / this.scale)].map(this.project);
    this.at(ends[0][2] + SIZES.decal * this.size, () => stroke(this.pen, ends, "#ffffffc0", WIDTHS.mark));
  }

  /**
   * The whole path faintly, and what has just been passed more strongly.
   * @type {(drawing: Drawing, frame: number, colour: string) => void}
   */
  trace(drawing, frame, colour) {
    /** @type {(frames: number[], opacity: number, width: number) => void} */
    const stretch = (frames, opacity, width) => {
      const points = frames.map((at) => this.project(valuesAt(drawing, at)));
      this.pen.globalAlpha = opacity;
      joinFrames(this.pen, points, colour, width);
      this.pen.globalAlpha = 1;
    };
    const corners = cornersOf(drawing, SIZES.stride * this.size);
    const trail = corners.filter((at) => at < frame && at >= frame - TRAIL.share * LAST_FRAME);
    this.at(-HUGE, () => {
      if (corners.length <= PATH.mostCorners) stretch(corners, PATH.opacity, WIDTHS.path);
      stretch([...trail.slice(-TRAIL.mostCorners), frame], TRAIL.opacity, WIDTHS.trail);
    });
  }

  /** @type {(from: Point, to: Point, colour: string) => void} */
  spring(from, to, colour) {
    const along = minus(to, from);
    const aside = unit(cross(along, this.toward));
    const last = SPRING.corners - 1;
    const zigzag = upTo(SPRING.corners).map((i) => {
      const share = SPRING.straightEnd + ((1 - 2 * SPRING.straightEnd) * i) / last;
      const side = i % last === 0 ? 0 : (-1) ** i;
      return plus(plus(from, along, share), aside, side * SIZES.coil * this.size);
    });
    this.line([from, ...zigzag, to], colour, WIDTHS.spring);
  }

  /** @type {(from: Point, to: Point, colour: string) => void} */
  arrow(from, to, colour) {
    const along = minus(to, from);
    const head = Math.min(SIZES.arrowhead * this.size, Math.hypot(...along) / 2);
    const neck = plus(to, unit(along), -head);
    const [left, right] = [-0.5, 0.5].map((side) => plus(neck, unit(cross(along, this.toward)), side * head));
    this.line([from, to, left, to, right], colour, WIDTHS.arrow);
  }
}
