// How a mouse, fingers and keys move the camera.

const ZOOM_PER_WHEEL_PIXEL = 1 / 600;
const ZOOM_PER_KEY = 1.25;
const PIXELS_PER_KEY = 20;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(event: KeyboardEvent) => boolean} */
const isForBrowser = (event) => event.ctrlKey || event.metaKey || event.altKey;

/** @type {(canvas: HTMLElement, camera: Camera, redraw: () => void) => void} */
function listenToPointers(canvas, camera, redraw) {
  /** @type {Map<number, number[]>} */
  const pressed = new Map();
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, [event.clientX, event.clientY]);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pressed.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const before = pressed.get(event.pointerId);
    if (before === undefined) return;
    const now = [event.clientX, event.clientY];
    const [dx, dy] = minus(now, before);
    const other = [...pressed.values()].find((place) => place !== before);
    pressed.set(event.pointerId, now);
    if (other !== undefined) {
      camera.zoom((Math.hypot(...minus(now, other)) || 1) / (Math.hypot(...minus(before, other)) || 1));
      camera.pan(dx / 2, dy / 2);
    } else if (event.shiftKey) camera.pan(dx, dy);
    else camera.drag(dx, dy);
    redraw();
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    camera.zoom(Math.exp(-event.deltaY * ZOOM_PER_WHEEL_PIXEL));
    redraw();
  };
  canvas.ondblclick = byId("reset").onclick = () => {
    camera.reset();
    redraw();
  };
}

/** @type {(canvas: HTMLElement, camera: Camera, redraw: () => void) => void} */
function listenToKeys(canvas, camera, redraw) {
  canvas.onkeydown = (event) => {
    if (isForBrowser(event)) return;
    const arrow = ARROWS[event.key]?.map((sign) => sign * PIXELS_PER_KEY);
    if (arrow && event.shiftKey) camera.pan(arrow[0], arrow[1]);
    else if (arrow) camera.drag(arrow[0], arrow[1]);
    else if (event.key === "+" || event.key === "=") camera.zoom(ZOOM_PER_KEY);
    else if (event.key === "-") camera.zoom(1 / ZOOM_PER_KEY);
    else if (event.key === "0" || event.key === "Home") camera.reset();
    else return;
    event.preventDefault();
    redraw();
  };
}
