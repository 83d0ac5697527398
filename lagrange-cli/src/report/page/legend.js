// The names of a chart's curves with their values. Each is a button that hides its curve.

/** The theme has so many colours. More curves take hues a golden angle apart, light and dark in turn. */
const THEME_COLOURS = 8;
const GOLDEN_ANGLE = 137.508;
const VALUE_DIGITS = 3;

/** @type {(index: number, count: number) => string} */
function curveColour(index, count) {
  if (count <= THEME_COLOURS) return theme(`c${index}`);
  return `oklch(${theme(index % 2 === 0 ? "deep" : "pale")} 0.15 ${(GOLDEN_ANGLE * index) % 360})`;
}

class Legend {
  /**
   * @param {HTMLElement} parent
   * @param {Curve[]} curves
   * @param {() => void} onToggle
   */
  constructor(parent, curves, onToggle) {
    this.element = append(parent, "div");
    this.element.className = "legend";
    this.entries = curves.map((curve) => {
      const button = append(this.element, "button");
      const swatch = append(button, "i");
      append(button, "span", `${curve.name} `);
      const entry = { curve, swatch, value: append(button, "data"), colour: "", isShown: true };
      button.ariaPressed = "true";
      button.title = "Show or hide this curve";
      button.onclick = () => {
        entry.isShown = !entry.isShown;
        button.ariaPressed = String(entry.isShown);
        onToggle();
      };
      // A value of another width would make the page jump.
      entry.value.style.minWidth = `calc(var(--value-width) + ${curve.unit.length}ch)`;
      return entry;
    });
    const bounds = new Set(curves.flatMap((curve) => curve.bounds.map(({ text }) => text)));
    for (const text of bounds) append(this.element, "span", `┄ ${text}`).className = "bound";
  }

  /**
   * The curves that are not hidden, in the colours of the present theme.
   * @returns {{curve: Curve, colour: string}[]}
   */
  shown() {
    this.entries.forEach((entry, index) => {
      entry.colour = curveColour(index, this.entries.length);
      entry.swatch.style.background = entry.colour;
    });
    return this.entries.filter(({ isShown }) => isShown);
  }

  /** @type {(frame: number) => void} */
  draw(frame) {
    for (const { curve, value } of this.entries) {
      value.textContent = `${short(valueAt(curve.values, frame), VALUE_DIGITS)} ${curve.unit}`.trim();
    }
  }
}
