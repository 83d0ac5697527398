// Where the scene is seen from. However it is turned, all that it frames stays in view.

const FRAMED_POSES = 400;
/** A mechanism that is so many times smaller than the whole scene is followed. */
const DWARFED = 6;
/** The share of the picture that the whole scene fills, and that a followed mechanism does. */
const FILL = { whole: 0.84, followed: 0.55 };
/** No side of the picture spans less than this share of the scene's size. */
const NARROWEST = 0.3;
const FIRST_VIEW = { yaw: 0.6, pitch: 0.4 };
const STEEPEST = 1.5;
const ZOOM = { least: 0.02, most: 200 };
const RADIANS_PER_PIXEL = 1 / 150;
/** A scene that is thinner, for its size, is flat. */
const FLAT = 1e-9;

/** @type {(drawings: Drawing[], frame: number) => Point[]} */
const outlineAt = (drawings, frame) => drawings.flatMap((drawing) => outline(drawing.shape, valuesAt(drawing, frame)));

class Camera {
  constructor() {
    const frames = someFrames(FRAMED_POSES);
    const whole = frames.flatMap((frame) => outlineAt(run.drawings, frame));
    const moving = run.drawings.filter(
      ({ shape, values }) => shape !== "trace" && values.some((series) => series.length > 1),
    );
    const poses = frames.map((frame) => outlineAt(moving, frame));
    const ownWidth = Math.max(...poses.map(widthOf));
    // Of a lone ball, the path is all that there is to see.
    const isLone = moving.length === 1 && moving[0].shape === "sphere";
    /** The drawings that the view goes along with. */
    this.followed = !isLone && ownWidth > 0 && widthOf(whole) > DWARFED * ownWidth ? moving : null;

    this.centre = middleOf(whole);
    /** @type {(points: Point[], centre: Point) => Point[]} */
    const around = (points, centre) => points.map((point) => minus(point, centre));
    const offsets = this.followed ? poses.flatMap((pose) => around(pose, middleOf(pose))) : around(whole, this.centre);
    this.size = (this.followed ? widthOf(offsets) / FILL.followed : widthOf(offsets)) || 1;
    this.floor = boxAround(whole).map(([low]) => low);

    const [back, front] = boxAround(whole)[2];
    this.planar = run.planar || (front - back < FLAT * this.size && Math.abs(run.up[2]) < FLAT);
    /** The axis that is drawn upward, which stands against gravity. */
    this.upward = this.planar || Math.abs(run.up[1]) > Math.abs(run.up[2]) ? 1 : 2;
    /** How far each point is from the upright axis through the centre, and how far along it. */
    this.profile = offsets.map((offset) => ({
      aside: Math.hypot(offset[0], this.planar ? 0 : offset[3 - this.upward]),
      height: Math.abs(offset[this.upward]),
    }));
    this.view = this.firstView();
    this.spans = this.spansAtPitch();
  }

  /** @returns {{yaw: number, pitch: number, zoom: number, x: number, y: number}} */
  firstView() {
    return { ...(this.planar ? { yaw: 0, pitch: 0 } : FIRST_VIEW), zoom: 1, x: 0, y: 0 };
  }

  /**
   * The width and the height that hold the scene at any yaw.
   * @returns {number[]}
   */
  spansAtPitch() {
    const rise = Math.abs(Math.sin(this.view.pitch));
    const level = Math.cos(this.view.pitch);
    const halves = [
      this.profile.map(({ aside }) => aside),
      this.profile.map(({ aside, height }) => height * level + aside * rise),
    ];
    return halves.map((half) => Math.max(2 * extent(half)[1], NARROWEST * this.size));
  }

  /** @type {() => void} */
  reset() {
    this.view = this.firstView();
    this.spans = this.spansAtPitch();
  }

  /** @type {(dx: number, dy: number) => void} */
  pan(dx, dy) {
    this.view.x += dx;
    this.view.y += dy;
  }

  /**
   * Orbits by so many pixels, or pans if the scene is planar.
   * @type {(dx: number, dy: number) => void}
   */
  drag(dx, dy) {
    if (this.planar) return this.pan(dx, dy);
    this.view.yaw -= dx * RADIANS_PER_PIXEL;
    this.view.pitch = clamp(this.view.pitch + dy * RADIANS_PER_PIXEL, -STEEPEST, STEEPEST);
    this.spans = this.spansAtPitch();
  }

  /**
   * About the middle of the picture.
   * @type {(factor: number) => void}
   */
  zoom(factor) {
    const kept = clamp(this.view.zoom * factor, ZOOM.least, ZOOM.most) / this.view.zoom;
    this.view.zoom *= kept;
    this.view.x *= kept;
    this.view.y *= kept;
  }

  /**
   * @typedef {object} Shot
   * @property {Point} centre
   * @property {Point[]} axes Right, up, and toward the viewer.
   * @property {number} scale Pixels to a metre.
   * @property {(point: Point) => Point} project To pixels and a depth.
   */

  /** @type {(frame: number, width: number, height: number) => Shot} */
  shot(frame, width, height) {
    const { yaw, pitch, zoom, x, y } = this.view;
    /** @type {(v: Point) => Point} */
    const world = ([a, b, c]) => (this.upward === 2 ? [a, b, c] : [a, c, -b]);
    const right = world([Math.cos(yaw), Math.sin(yaw), 0]);
    const toward = world([Math.sin(yaw) * Math.cos(pitch), -Math.cos(yaw) * Math.cos(pitch), Math.sin(pitch)]);
    const up = cross(toward, right);
    const centre = this.followed ? middleOf(outlineAt(this.followed, frame)) : this.centre;
    const fill = this.followed ? FILL.followed : FILL.whole;
    const scale = zoom * fill * Math.min(width / this.spans[0], height / this.spans[1]);
    /** @type {(point: Point) => Point} */
    const project = (point) => {
      const offset = minus(point, centre);
      return [
        width / 2 + x + scale * dot(offset, right),
        height / 2 + y - scale * dot(offset, up),
        dot(offset, toward),
      ];
    };
    return { centre, axes: [right, up, toward], scale, project };
  }
}
