// The clock that the scene and the charts follow, and its controls.

class Player {
  constructor() {
    this.scrub = /** @type {HTMLInputElement} */ (byId("scrub"));
    this.speed = /** @type {HTMLSelectElement} */ (byId("speed"));
    this.start = run.times[0];
    this.end = run.times[run.times.length - 1];
    this.time = this.start;
    /** The browser's clock at the last picture, while playing. @type {number | null} */
    this.lastTick = null;
    this.request = 0;
    this.scene = new Scene(/** @type {HTMLCanvasElement} */ (byId("scene")), () => this.draw());
    this.charts = allCharts((frame) => this.seek(run.times[frame]), () => this.draw());
    this.offerFittingSpeed();

    byId("play").onclick = () => this.setPlaying(this.lastTick === null);
    this.scrub.oninput = () => this.seek(this.start + Number(this.scrub.value) * (this.end - this.start));
    document.onkeydown = (event) => {
      if (event.key !== " " || event.target !== document.body) return;
      event.preventDefault();
      this.setPlaying(this.lastTick === null);
    };
    matchMedia("(prefers-color-scheme: dark)").onchange = window.onresize = () => this.layOut();
    this.layOut();
  }

  /** A run that is very short or very long starts at a speed that shows it in about ten seconds. @returns {void} */
  offerFittingSpeed() {
    const duration = this.end - this.start;
    if (duration <= 0 || (duration >= 1 && duration <= 120)) return;
    const speed = roundStep(duration / 10);
    this.speed.add(new Option(`${short(speed, 2)}×`, String(speed), true, true));
  }

  /** @param {number} time @returns {void} */
  seek(time) {
    this.time = time;
    this.setPlaying(false);
    this.draw();
  }

  /** @param {boolean} isPlaying @returns {void} */
  setPlaying(isPlaying) {
    cancelAnimationFrame(this.request);
    this.lastTick = isPlaying ? performance.now() : null;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    if (isPlaying) this.tick();
  }

  /** @returns {void} */
  tick() {
    const now = performance.now();
    const elapsed = Math.min((now - (this.lastTick ?? now)) / 1000, 0.1);
    this.time = this.time >= this.end ? this.start : Math.min(this.time + elapsed * Number(this.speed.value), this.end);
    this.lastTick = now;
    this.draw();
    this.request = requestAnimationFrame(() => this.tick());
  }

  /** @returns {void} */
  layOut() {
    // The legends are filled first, since they take room from the plots.
    this.draw();
    for (const chart of this.charts) chart.layOut();
    this.draw();
  }

  /** @returns {void} */
  draw() {
    const next = run.times.findIndex((time) => time > this.time);
    const frame = next < 1 ? (next === 0 ? 0 : run.times.length - 1) : next - (run.times[next] - this.time) / (run.times[next] - run.times[next - 1]);
    const duration = this.end - this.start || 1;
    this.scrub.value = String((this.time - this.start) / duration);
    byId("clock").textContent = `${this.time.toFixed(Math.min(20, Math.max(1, 2 - Math.floor(Math.log10(duration / 3)))))} s`;
    this.scene.draw(frame);
    for (const chart of this.charts) chart.draw(frame);
  }
}

document.title = byId("name").textContent = run.name;
byId("caption").textContent = run.caption;
byId("doc").textContent = run.doc;
document.querySelector("main")?.classList.toggle("still", run.drawings.length === 0);
new Player();
