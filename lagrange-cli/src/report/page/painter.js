// The shapes of the drawings, as pieces that each have a depth.

/** The usual size of a contact's force in this run, which is drawn as a fifth of the scene. @returns {number} */
function usualForce() {
  const forces = run.drawings.filter(({ shape }) => shape === "force");
  const sizes = forces.flatMap(({ values }) => run.times.map((_, frame) => Math.hypot(...values.slice(0, 3).map((series) => valueAt(series, frame)))));
  const acting = sizes.filter((size) => size > 0).sort((a, b) => a - b);
  return acting[Math.floor(0.75 * acting.length)] ?? 1;
}
const USUAL_FORCE = usualForce();

/** Collects the pieces of one picture. */
class Painter {
  /** @param {CanvasRenderingContext2D} pen @param {(point: Point) => Point} project @param {number} scale Pixels to a metre. @param {number} size Of the scene. @param {Point} toward */
  constructor(pen, project, scale, size, toward) {
    this.pen = pen;
    this.project = project;
    this.scale = scale;
    this.size = size;
    this.toward = toward;
    /** @type {Piece[]} */
    this.pieces = [];
  }

  /** @param {Drawing} drawing @param {number} index @param {number} frame @returns {void} */
  add({ shape, colour: given, values: series }, index, frame) {
    const values = series.map((one) => valueAt(one, frame));
    if (!values.every(Number.isFinite)) return;
    const points = triples(values);
    const [centre, ...axes] = points;
    /** @type {Record<string, string>} */
    const usual = { sphere: "c1", trace: "c1", mass: "c1", arrow: "c2", joint: "c0", cylinder: "c0", capsule: "c0", force: "c2", box: "metal" };
    const colour = given !== null && CSS.supports("color", given) ? given : theme(usual[shape] ?? "metal");
    if (shape === "sphere") this.ball(centre, values[3] || 0.025 * this.size, colour);
    else if (shape === "mass") this.ball(centre, 0.045 * this.size * values[3], colour);
    else if (shape === "box") this.solid(boxFaces(centre, axes, axes[3]), centre, colour);
    else if (shape === "ellipsoid") this.solid(ellipsoidFaces(centre, axes, axes[3]), centre, colour);
    else if (shape === "cylinder") this.wheel(centre, axes, values[12], values[13], colour);
    else if (shape === "capsule") this.capsule(centre, axes[2], values[12], values[13], colour);
    else if (shape === "force") this.force(axes[0], centre, colour);
    else if (shape === "plane") return;
    else if (shape === "joint") this.solid(cylinderFaces(centre, [...across(axes[0]), axes[0]], 0.022 * this.size, 0.06 * this.size), centre, colour);
    else if (shape === "trace") this.trace(series, frame, colour, index);
    else if (shape === "spring") this.spring(centre, axes[0], colour);
    else if (shape === "arrow") this.arrow(centre, axes[0], colour);
    else this.line(points, colour, shape === "rod" ? 0.022 * this.size * this.scale : 4);
  }

  /** In short pieces, so that each has a depth of its own. @param {Point[]} points @param {string} colour @param {number} width @returns {void} */
  line(points, colour, width) {
    points.slice(1).forEach((end, i) => {
      for (let part = 0; part < 8; part++) {
        const ends = [part, part + 1].map((at) => this.project(plus(points[i], plus(end, points[i], -1), at / 8)));
        this.pieces.push({ depth: Math.min(ends[0][2], ends[1][2]), paint: () => stroke(this.pen, ends, colour, width) });
      }
    });
  }

  /** @param {Point} centre @param {number} radius @param {string} colour @returns {void} */
  ball(centre, radius, colour) {
    const [[x, y, depth], r] = [this.project(centre), Math.abs(radius) * this.scale];
    this.pieces.push({ depth: depth + radius, paint: () => {
      const light = this.pen.createRadialGradient(x - r / 3, y - r / 3, 0, x, y, r);
      light.addColorStop(0, "#ffffff70");
      light.addColorStop(0.6, "#ffffff00");
      light.addColorStop(1, "#00000030");
      for (const paint of [colour, light]) disc(this.pen, [x, y], r, paint);
    } });
  }

  /** From any side it is a thick line with round ends. @param {Point} centre @param {Point} axis @param {number} radius @param {number} length @param {string} colour @returns {void} */
  capsule(centre, axis, radius, length, colour) {
    const ends = [-0.5, 0.5].map((end) => this.project(plus(centre, axis, end * length)));
    const width = 2 * radius * this.scale;
    this.pieces.push({ depth: this.project(centre)[2] + radius, paint: () => {
      stroke(this.pen, ends, `color-mix(in srgb, ${colour}, black 25%)`, width);
      stroke(this.pen, ends, colour, 0.8 * width);
      stroke(this.pen, ends, "#ffffff30", 0.3 * width);
    } });
  }

  /** An impact is cut short, and each is drawn over the solids. @param {Point} point @param {Point} force @param {string} colour @returns {void} */
  force(point, force, colour) {
    const length = 0.2 * this.size * Math.min(Math.hypot(...force) / USUAL_FORCE, 2.5);
    const first = this.pieces.length;
    if (length > 0) this.arrow(point, plus(point, unit(force), length), colour);
    for (const piece of this.pieces.slice(first)) piece.depth = 1e100;
  }

  /** A convex body, of which only the faces that look at the viewer show. @param {Point[][]} faces @param {Point} centre @param {string} colour @returns {void} */
  solid(faces, centre, colour) {
    for (const face of faces) {
      const normal = unit(cross(plus(face[1], face[0], -1), plus(face[2], face[1], -1)));
      const facing = dot(normal, this.toward) * (Math.sign(dot(normal, plus(face[0], centre, -1))) || 1);
      const corners = face.map(this.project);
      if (facing < 1e-6 && dot(normal, plus(face[0], centre, -1)) !== 0) continue;
      const shaded = `color-mix(in srgb, ${colour}, black ${40 * (1 - Math.abs(facing))}%)`;
      this.pieces.push({ depth: corners.reduce((sum, corner) => sum + corner[2], 0) / corners.length, paint: () => {
        stroke(this.pen, [...corners, corners[0]], shaded, 1);
        this.pen.fillStyle = shaded;
        this.pen.fill();
      } });
    }
  }

  /** A cylinder with a mark on its nearer end, which shows that it turns. @param {Point} centre @param {Point[]} axes @param {number} radius @param {number} length @param {string} colour @returns {void} */
  wheel(centre, axes, radius, length, colour) {
    this.solid(cylinderFaces(centre, axes, radius, length), centre, colour);
    const hub = plus(centre, axes[2], (Math.sign(dot(axes[2], this.toward)) * length) / 2);
    const ends = [hub, plus(hub, axes[0], 0.9 * radius)].map(this.project);
    this.pieces.push({ depth: ends[0][2] + 1e-6 * this.size, paint: () => stroke(this.pen, ends, "#ffffffc0", 2) });
  }

  /** The whole path faintly, and what lies behind more strongly. @param {Series[]} series @param {number} frame @param {string} colour @param {number} index @returns {void} */
  trace(series, frame, colour, index) {
    const path = [...run.times.keys(), frame].map((at) => this.project(series.map((one) => valueAt(one, at))));
    this.pieces.push({ depth: -1e100 * (index + 1), paint: () => {
      this.pen.globalAlpha = 0.14;
      stroke(this.pen, path.slice(0, -1), colour, 1.5);
      this.pen.globalAlpha = 0.65;
      stroke(this.pen, [...path.slice(Math.max(0, Math.floor(frame - run.times.length / 6)), Math.floor(frame) + 1), ...path.slice(-1)], colour, 2);
      this.pen.globalAlpha = 1;
    } });
  }

  /** @param {Point} from @param {Point} to @param {string} colour @returns {void} */
  spring(from, to, colour) {
    const [along, coils] = [plus(to, from, -1), Array.from({ length: 14 }, (_, i) => i)];
    const aside = unit(cross(along, this.toward));
    const zigzag = coils.map((i) => plus(plus(from, along, 0.1 + (0.8 * i) / 13), aside, i % 13 === 0 ? 0 : (i % 2 ? 0.03 : -0.03) * this.size));
    this.line([from, ...zigzag, to], colour, 2);
  }

  /** @param {Point} from @param {Point} to @param {string} colour @returns {void} */
  arrow(from, to, colour) {
    const along = plus(to, from, -1);
    const head = Math.min(0.03 * this.size, Math.hypot(...along) / 2);
    const [left, right] = [-0.5, 0.5].map((side) => plus(plus(to, unit(along), -head), unit(cross(along, this.toward)), side * head));
    this.line([from, to, left, to, right], colour, 3);
  }
}
