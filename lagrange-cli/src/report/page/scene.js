// The animation: the ground, the world's axes, and the drawings from far to near.

/** @typedef {{middle: Point, a: Point, b: Point, reach: number}} Patch */

const SQUARES_ACROSS = 10;
/** How far the grid reaches from the centre, as a multiple of the scene's size. */
const GRID_REACH = { planar: 4, followed: 1.2, whole: 0.6 };
/** In pixels. */
const COMPASS = { inset: 38, arm: 20, label: 9 };
const BASE = { radius: 5, arm: 26 };
const TEXT_INSET = 10;

class Scene {
  /** @param {() => void} redraw */
  constructor(redraw) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("scene"));
    this.camera = new Camera();
    this.step = roundStep(this.camera.size / SQUARES_ACROSS);
    listenToPointers(this.canvas, this.camera, redraw);
    listenToKeys(this.canvas, this.camera, redraw);
    const move = this.camera.planar ? "move" : "orbit";
    byId("hint").textContent = `Drag to ${move}. Scroll or pinch to zoom.`;
    this.canvas.ariaLabel = `The motion. The arrow keys ${move}, plus and minus zoom, and zero resets the view.`;
  }

  /** @type {(frame: number) => void} */
  draw(frame) {
    const { pen, width, height } = blank(this.canvas);
    const { planar, size, followed } = this.camera;
    const shot = this.camera.shot(frame, width, height);
    const planes = run.drawings.filter(({ shape }) => shape === "plane");
    if (planar || planes.length === 0) this.grid(pen, shot);
    for (const plane of planes) this.plane(pen, shot, triples(valuesAt(plane, frame)), colourOf(plane));
    this.base(pen, shot);

    const painter = new Painter(pen, shot, size);
    for (const drawing of run.drawings) painter.add(drawing, frame);
    if (!planar) painter.pieces.sort((a, b) => a.depth - b.depth);
    for (const piece of painter.pieces) piece.paint();

    this.compass(pen, shot, [COMPASS.inset, height - COMPASS.inset]);
    pen.textAlign = "right";
    pen.fillText(
      `${followed ? "the view follows, " : ""}grid ${short(this.step, 2)} m`,
      width - TEXT_INSET,
      height - TEXT_INSET,
    );
  }

  /**
   * The world's axes on the screen, without that which a planar scene lacks.
   * @type {(shot: Shot) => number[][]}
   */
  worldAxes({ axes: [right, up] }) {
    return upTo(this.camera.planar ? 2 : 3).map((axis) => [right[axis], -up[axis]]);
  }

  /**
   * The world's origin.
   * @type {(pen: Pen, shot: Shot) => void}
   */
  base(pen, shot) {
    const origin = shot.project(ORIGIN).slice(0, 2);
    for (const axis of this.worldAxes(shot)) stroke(pen, [origin, plus(origin, axis, BASE.arm)], theme("faint"), 1);
    disc(pen, origin, BASE.radius, theme("faint"));
    disc(pen, origin, BASE.radius / 2, theme("card"));
  }

  /** @type {(pen: Pen, shot: Shot, corner: number[]) => void} */
  compass(pen, shot, corner) {
    pen.fillStyle = theme("faint");
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    this.worldAxes(shot).forEach((axis, at) => {
      const tip = plus(corner, axis, COMPASS.arm);
      const [x, y] = plus(tip, unit(axis), COMPASS.label);
      stroke(pen, [corner, tip], theme("faint"), 1.5);
      pen.fillText("xyz"[at], x, y);
    });
  }

  /**
   * The plane of the motion, or the floor.
   * @type {(pen: Pen, shot: Shot) => void}
   */
  grid(pen, shot) {
    const { planar, upward, floor } = this.camera;
    const normal = planar ? 2 : upward;
    const origin = plus(ORIGIN, AXES[normal], floor[normal]);
    this.lines(pen, shot, this.patch(shot, [origin, AXES[(normal + 1) % 3], AXES[(normal + 2) % 3]]));
  }

  /**
   * A solid plane lies behind all that stands on it. `pose` is its origin and its axes.
   * @type {(pen: Pen, shot: Shot, pose: Point[], colour: string) => void}
   */
  plane(pen, shot, pose, colour) {
    const patch = this.patch(shot, pose);
    const half = patch.reach * this.step;
    const corners = SQUARE.map(([i, j]) =>
      shot.project(plus(plus(patch.middle, patch.a, i * half), patch.b, j * half)),
    );
    stroke(pen, [...corners, corners[0]], colour, this.camera.planar ? 3 : 1);
    pen.fillStyle = `color-mix(in srgb, ${colour} 14%, transparent)`;
    pen.fill();
    if (!this.camera.planar) this.lines(pen, shot, patch);
  }

  /**
   * The squares of a plane that are in view.
   * @type {(shot: Shot, pose: Point[]) => Patch}
   */
  patch({ centre }, [origin, a, b]) {
    const { planar, followed, size } = this.camera;
    const offset = minus(centre, origin);
    const middle = [a, b].reduce(
      (point, axis) => plus(point, axis, Math.round(dot(offset, axis) / this.step) * this.step),
      origin,
    );
    const reach = GRID_REACH[planar ? "planar" : followed ? "followed" : "whole"];
    return { middle, a, b, reach: Math.ceil((reach * size) / this.step) };
  }

  /** @type {(pen: Pen, shot: Shot, patch: Patch) => void} */
  lines(pen, { project }, { middle, a, b, reach }) {
    const colour = theme("grid");
    /** @type {(i: number, j: number) => Point} */
    const node = (i, j) => project(plus(plus(middle, a, i * this.step), b, j * this.step));
    for (let line = -reach; line <= reach; line++) {
      stroke(pen, [node(-reach, line), node(reach, line)], colour, 1);
      stroke(pen, [node(line, -reach), node(line, reach)], colour, 1);
    }
  }
}
