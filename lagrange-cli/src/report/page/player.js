// The clock that the scene and the charts follow, its controls, and the page's text.

/** A run that lasts less or more starts at a speed that shows it in about the fitting time. In seconds. */
const WATCHING = { least: 1, most: 120, fitting: 10 };
/** After a longer pause of the browser, the run goes on where it was. In seconds. */
const LONGEST_TICK = 0.1;
const MOST_DECIMALS = 20;
/** @type {Record<string, number>} */
const STEP_KEYS = { ",": -1, ".": 1 };
/** @type {Record<string, number>} */
const SLIDER_KEYS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

class Player {
  constructor() {
    this.scrub = /** @type {HTMLInputElement} */ (byId("scrub"));
    this.speed = /** @type {HTMLSelectElement} */ (byId("speed"));
    this.start = run.times[0];
    this.duration = run.times[LAST_FRAME] - this.start;
    const gaps = run.times.slice(1).map((time, frame) => time - run.times[frame]);
    const usualGap = Number(gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)]?.toPrecision(2));
    /** Enough to tell one frame from the next. */
    this.decimals = clamp(Math.ceil(-Math.log10(usualGap || 1)), 1, MOST_DECIMALS);
    this.frame = 0;
    /** The time that playing has reached, which the frame is nearest to. */
    this.time = this.start;
    /** @type {number | null} The browser's clock at the last picture, while playing. */
    this.lastTick = null;
    this.request = 0;
    this.scene = new Scene(() => this.draw());
    this.charts = allCharts({ seek: (frame) => this.seek(frame), redraw: () => this.draw() });
    this.offerFittingSpeed();

    byId("play").onclick = () => this.toggle();
    this.scrub.oninput = () => this.seek(nearestFrame(this.start + Number(this.scrub.value) * this.duration));
    document.onkeydown = (event) => this.press(event);
    matchMedia("(prefers-color-scheme: dark)").onchange = window.onresize = () => this.layOut();
    this.layOut();
  }

  /** @type {() => void} */
  offerFittingSpeed() {
    if (this.duration <= 0 || (this.duration >= WATCHING.least && this.duration <= WATCHING.most)) return;
    const speed = roundStep(this.duration / WATCHING.fitting);
    const offered = [...this.speed.options].some((option) => Number(option.value) === speed);
    if (!offered) this.speed.add(new Option(`${short(speed, 2)}×`, String(speed)));
    this.speed.value = String(speed);
  }

  /** @type {(event: KeyboardEvent) => void} */
  press(event) {
    const target = /** @type {Element} */ (event.target);
    const step = STEP_KEYS[event.key] ?? (target === this.scrub ? SLIDER_KEYS[event.key] : undefined);
    if (isForBrowser(event)) return;
    if (step !== undefined) this.seek(clamp(this.frame + step, 0, LAST_FRAME));
    else if (event.key === " " && !target.matches("button, select, summary")) this.toggle();
    else return;
    event.preventDefault();
  }

  /** @type {(frame: number) => void} */
  seek(frame) {
    this.frame = frame;
    this.time = run.times[frame];
    this.setPlaying(false);
    this.draw();
  }

  /** @type {() => void} */
  toggle() {
    this.setPlaying(this.lastTick === null);
  }

  /** @type {(isPlaying: boolean) => void} */
  setPlaying(isPlaying) {
    cancelAnimationFrame(this.request);
    this.lastTick = isPlaying ? performance.now() : null;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    if (isPlaying) this.tick();
  }

  /** @type {() => void} */
  tick() {
    const now = performance.now();
    const elapsed = Math.min((now - (this.lastTick ?? now)) / 1000, LONGEST_TICK);
    const end = run.times[LAST_FRAME];
    this.time = this.time >= end ? this.start : Math.min(this.time + elapsed * Number(this.speed.value), end);
    this.frame = nearestFrame(this.time);
    this.lastTick = now;
    this.draw();
    this.request = requestAnimationFrame(() => this.tick());
  }

  /** @type {() => void} */
  layOut() {
    // The legends are filled first, since they take room from the plots.
    this.draw();
    for (const chart of this.charts) chart.layOut();
    this.draw();
  }

  /** @type {() => void} */
  draw() {
    const time = run.times[this.frame];
    // An event falls between two round times.
    const isRound = Number(time.toFixed(this.decimals)) === time;
    const clock = `${time.toFixed(Math.min(this.decimals + (isRound ? 0 : 2), MOST_DECIMALS))} s`;
    byId("clock").textContent = this.scrub.ariaValueText = clock;
    this.scrub.value = String((time - this.start) / (this.duration || 1));
    this.scene.draw(this.frame);
    for (const chart of this.charts) chart.draw(this.frame);
  }
}

/**
 * Its first line shows, and the place in the model and the help unfold.
 * @type {(note: string) => void}
 */
function showNote(note) {
  const [headline, ...rest] = note.split("\n");
  const box = append(byId("notes"), rest.length > 0 ? "details" : "p");
  box.dataset.kind = headline.split(":")[0];
  append(box, rest.length > 0 ? "summary" : "span", headline);
  if (rest.length > 0) append(box, "pre", rest.join("\n"));
}

document.title = byId("name").textContent = run.name;
byId("caption").textContent = run.caption + (run.changes.length > 0 ? `, with ${run.changes.join(", ")}` : "");
byId("doc").textContent = run.doc;
run.notes.forEach(showNote);
document.querySelector("main")?.classList.toggle("still", run.drawings.length === 0);
const player = new Player();
