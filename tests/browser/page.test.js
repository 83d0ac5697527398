// The page in a real Chromium. LAGRANGE names the program, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "lagrange-"));
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

// `model` may be a whole command.
async function open(model, options = {}) {
  const file = join(folder, "run.html");
  rmSync(file, { force: true });
  const command = Array.isArray(model) ? model : ["sim", model];
  spawnSync(process.env.LAGRANGE ?? "lagrange", [...command, "--html", file], { stdio: "ignore" });
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  const picture = (selector = "#scene") =>
    page
      .locator(selector)
      .first()
      .evaluate((canvas) => canvas.toDataURL());
  const goTo = (time) =>
    page.evaluate((time) => String(time / run.times.at(-1)), time).then((share) => page.locator("#scrub").fill(share));
  const value = (name) => page.locator(".legend button", { hasText: name }).first().locator("data").textContent();
  const view = () => page.evaluate(() => player.scene.camera.view);
  return { page, faults, picture, goTo, value, view, bytes: statSync(file).size };
}

const sim = (name, flags = "") => ["sim", `../../models/${name}.lag`, ...flags.split(" ").filter(Boolean)];

// Moves fingers in ten steps, each from its first two numbers to its last two.
async function touch(page, ...fingers) {
  const session = await page.context().newCDPSession(page);
  const at = (share) =>
    fingers.map(([x, y, endX, endY], id) => ({ id, x: x + share * (endX - x), y: y + share * (endY - y) }));
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: at(0) });
  for (let step = 1; step <= 10; step++) {
    await session.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: at(step / 10) });
  }
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

// For some frames, the box around all that moves, as shares of the picture's sides.
const boxesOnScreen = (page) =>
  page.evaluate(() => {
    const { clientWidth, clientHeight } = document.getElementById("scene");
    const moving = run.drawings.filter(({ values }) => values.some((series) => series.length > 1));
    return someFrames(200).map((frame) => {
      const { project } = player.scene.camera.shot(frame, clientWidth, clientHeight);
      const [xs, ys] = boxAround(outlineAt(moving, frame).map(project));
      return [...xs.map((x) => x / clientWidth), ...ys.map((y) => y / clientHeight)];
    });
  });

test("solids and the forces on them are drawn", async () => {
  const { page, faults, picture } = await open("../../models/quadruped.lag");
  const shapes = await page.evaluate(() =>
    JSON.parse(document.getElementById("run").textContent).drawings.map(({ shape }) => shape),
  );
  for (const shape of ["plane", "box", "capsule", "sphere", "force"]) assert.ok(shapes.includes(shape), shape);
  assert.equal(await page.getByText("Contact forces").count(), 1);
  const start = await picture();
  await page.click("#play");
  await page.waitForFunction(() => parseFloat(document.getElementById("clock").textContent) > 0.3);
  assert.notEqual(await picture(), start);
  assert.deepEqual(faults, []);
});

test("the ball plays, pauses and scrubs, and the plots follow", async () => {
  const { page, faults, picture, bytes } = await open("../../models/ball_on_beam.lag");
  const [start, plot] = [await picture(), await picture("figure canvas")];
  await page.click("#play");
  await page.waitForFunction(() => parseFloat(document.getElementById("clock").textContent) > 0.3);
  await page.click("#play");
  const played = await picture();
  assert.notEqual(played, start);
  await page.locator("#scrub").fill("0.2");
  assert.equal(await page.textContent("#clock"), "3.000 s");
  assert.notEqual(await picture(), played);
  assert.notEqual(await picture("figure canvas"), plot);
  await page.locator("figure canvas").first().click();
  assert.notEqual(await page.textContent("#clock"), "3.000 s");
  assert.ok(bytes < 3e6);
  assert.deepEqual(faults, []);
});

test("a robot can be orbited, on a dark phone", async () => {
  const { page, faults, picture } = await open("../../models/ur5_screws.lag", {
    colorScheme: "dark",
    viewport: { width: 360, height: 700 },
  });
  const [before, { x, y }] = [await picture(), await page.locator("#scene").boundingBox()];
  await page.mouse.move(x + 50, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + 150, y + 80);
  assert.notEqual(await picture(), before);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  assert.deepEqual(faults, []);
});

test("markup in a name or a comment stays text", async () => {
  const markup = "</script><img src=x onerror=alert(1)><!-- /*SCRIPT*/ $&";
  const name = markup.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  writeFileSync(
    join(folder, "r.urdf"),
    `<robot><link name="a"/><link name="b"><inertial><origin xyz="0 1 0"/><mass value="1"/></inertial></link>
    <joint name="${name}" type="continuous"><parent link="a"/><child link="b"/></joint></robot>`,
  );
  writeFileSync(
    join(folder, "m.lag"),
    `/// ${markup}\nmodel M; import r = "r.urdf"; draw sphere(1) at r.link("b"), color = "${markup}";`,
  );
  const { page, faults } = await open(join(folder, "m.lag"));
  assert.equal(await page.textContent("#doc"), markup);
  assert.ok((await page.locator("figcaption").first().textContent()).includes(markup));
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(faults, []);
});

test("a failure, a stop, a warning and the flags are told", async () => {
  const failed = await open(sim("double_pendulum", "--method euler --step 0.2 --duration 60"));
  assert.match(await failed.page.textContent("[data-kind=error]"), /failed at t = [\d.]+: \w/);
  assert.match(await failed.page.textContent("#caption"), /euler, with duration = 60, step = 0.2/);
  const stopped = await open(sim("compass_walker", "--set slope=0.3"));
  assert.match(await stopped.page.textContent("#notes"), /`fall` stopped the run at t = \d/);
  const doubted = await open(sim("double_pendulum", "--method euler --step 0.005"));
  assert.match(await doubted.page.textContent("[data-kind=warning]"), /energy balance/);
  const plain = await open(sim("double_pendulum"));
  assert.equal(await plain.page.textContent("#notes"), "");
  assert.deepEqual(
    [failed, stopped, doubted, plain].flatMap(({ faults }) => faults),
    [],
  );
});

test("a long run shows its true motion, and one with too few frames says so", async () => {
  const { page, goTo, value } = await open(sim("double_pendulum", "--duration 600"));
  await goTo(3.5);
  const rod = await page.evaluate(() => Math.hypot(...minus(...triples(valuesAt(run.drawings[2], player.frame)))));
  assert.ok(Math.abs(rod - 1) < 1e-4);
  const rows = execFileSync(
    process.env.LAGRANGE ?? "lagrange",
    sim("double_pendulum", "--duration 3.5 --columns th_dot[0]"),
    { stdio: "pipe" },
  );
  const expected = Number(String(rows).trim().split("\n").at(-1));
  assert.ok(Math.abs(parseFloat((await value("th_dot[0]")).replace("−", "-")) / expected - 1) < 0.01);
  assert.equal(await page.textContent("#notes"), "");

  const log = join(folder, "coarse.csv");
  execFileSync(
    process.env.LAGRANGE ?? "lagrange",
    [...sim("double_pendulum", "--duration 60 --interval 1 --csv"), log],
    { stdio: "ignore" },
  );
  const coarse = await open(["animate", "../../models/double_pendulum.lag", log]);
  assert.match(await coarse.page.textContent("#notes"), /frames are 1 s apart/);
  await coarse.goTo(3.4);
  assert.equal(await coarse.page.textContent("#clock"), "3.0 s");
});

test("no value is blended across an impact", async () => {
  const { page, goTo, value } = await open(sim("bouncing_ball"));
  await goTo(0.451);
  assert.deepEqual([await page.textContent("#clock"), await value("z_dot")], ["0.451 s", "−4.42 m/s"]);
  await page.keyboard.press(".");
  assert.deepEqual([await page.textContent("#clock"), await value("z_dot")], ["0.45152 s", "3.54 m/s"]);
});

test("a walker that goes far, and an arm that is orbited, stay in view at a useful size", async () => {
  const assertFramed = (boxes) => {
    assert.ok(boxes.flat().every((share) => share > 0 && share < 1));
    assert.ok(boxes.some(([left, right, top, bottom]) => Math.max(right - left, bottom - top) > 0.3));
  };
  assertFramed(await boxesOnScreen((await open(sim("compass_walker", "--duration 30"))).page));
  const { page } = await open(sim("ur5_screws"));
  await page.focus("#scene");
  for (const key of ["ArrowLeft", "ArrowDown", "ArrowLeft", "ArrowUp", "ArrowUp", "ArrowLeft"]) {
    for (let press = 0; press < 6; press++) await page.keyboard.press(key);
    assertFramed(await boxesOnScreen(page));
  }
});

test("on a phone a pinch zooms, and a swipe over a plot scrolls and plays on", async () => {
  const { page, view, faults } = await open(sim("ur5_screws"), PHONE);
  const before = await view();
  const scene = await page.locator("#scene").boundingBox();
  const y = scene.y + scene.height / 2;
  await touch(page, [150, y, 100, y], [200, y, 250, y]);
  const after = await view();
  assert.ok(Math.abs(after.zoom - 3) < 0.1 && after.yaw === before.yaw && after.pitch === before.pitch);

  await page.tap("#play");
  await page.evaluate(() => document.querySelector("figure canvas").scrollIntoView({ block: "end" }));
  const plot = await page.locator("figure canvas").first().boundingBox();
  const scrolled = await page.evaluate(() => scrollY);
  await touch(page, [250, plot.y + 100, 253, plot.y - 50]);
  await page.waitForFunction((scrolled) => scrollY > scrolled + 50, scrolled);
  assert.equal(await page.textContent("#play"), "Pause");
  assert.deepEqual(faults, []);
});

test("a small screen has room for a whole plot and a long slider", async () => {
  for (const viewport of [
    { width: 667, height: 375 },
    { width: 320, height: 568 },
  ]) {
    const { page } = await open(sim("ball_on_beam"), { ...PHONE, viewport });
    await page.evaluate(() => document.querySelectorAll("figure")[1].scrollIntoView({ block: "end" }));
    const [stage, plot, slider] = await Promise.all(
      ["#stage", "figure >> nth=1", "#scrub"].map((part) => page.locator(part).boundingBox()),
    );
    assert.ok(plot.y >= stage.y + stage.height || (plot.x >= stage.x + stage.width && plot.y >= 0));
    assert.ok(slider.width > 200 && slider.y + slider.height <= viewport.height);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
  }
});

test("the keyboard alone orbits, zooms, resets, steps and plays", async () => {
  const { page, picture } = await open(sim("ur5_screws"));
  await page.keyboard.press("Tab");
  assert.equal(await page.evaluate(() => document.activeElement.id), "scene");
  const pictures = [await picture()];
  for (const key of ["ArrowRight", "ArrowUp", "+", "0"]) {
    await page.keyboard.press(key);
    pictures.push(await picture());
  }
  assert.equal(new Set(pictures).size, 4);
  assert.equal(pictures.at(-1), pictures[0]);
  for (const key of [".", ".", ","]) await page.keyboard.press(key);
  assert.equal(await page.evaluate(() => player.frame), 1);
  await page.keyboard.press("Space");
  assert.equal(await page.textContent("#play"), "Pause");
});

test("many curves have values, units and colours of their own, and can be hidden", async () => {
  const { page, picture } = await open(sim("quadruped"));
  const entries = page.locator("figure").first().locator(".legend button");
  const colours = await entries
    .locator("i")
    .evaluateAll((swatches) => swatches.map((swatch) => swatch.style.background));
  assert.ok(colours.length > 8 && new Set(colours).size === colours.length);
  for (const value of await entries.locator("data").allTextContents()) assert.match(value, /\d/);
  assert.match(await entries.first().textContent(), /\d m$/);
  const before = await picture("figure canvas");
  await entries.nth(2).click();
  assert.notEqual(await picture("figure canvas"), before);
  await entries.nth(2).click();
  assert.equal(await picture("figure canvas"), before);
});

test("a plan shows its bounds", async () => {
  const { page, faults } = await open(["plan", "../../models/cart_pole.lag"]);
  assert.deepEqual(await page.locator(".bound").allTextContents(), ["┄ abs(x) <= 0.6", "┄ abs(push) <= 15"]);
  const round = await open(["plan", "../jobs/plans/arm_obstacle.lag"]);
  assert.equal(await round.page.getByText("The margin of gap >= 0").count(), 1);
  assert.deepEqual([...faults, ...round.faults], []);
});

test("all text has a contrast of 4.5 in both themes", async () => {
  for (const colorScheme of ["light", "dark"]) {
    const { page } = await open(sim("cart_pole"), { colorScheme });
    const colours = await page.evaluate(() => ["ink", "faint", "page", "card"].map(theme));
    const [ink, faint, ...grounds] = colours.map((colour) => {
      const [red, green, blue] = colour.match(/\w\w/g).map((hex) => ((parseInt(hex, 16) / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    });
    for (const ground of grounds)
      for (const text of [ink, faint]) assert.ok(Math.max(text / ground, ground / text) > 4.5);
  }
});
