// The page in a real Chromium. LAGRANGE names the program, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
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

async function open(model, options = {}) {
  const file = join(folder, "run.html");
  execFileSync(process.env.LAGRANGE ?? "lagrange", ["sim", model, "--html", file], { stdio: "ignore" });
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  const picture = (selector = "#scene") => page.locator(selector).first().evaluate((canvas) => canvas.toDataURL());
  return { page, faults, picture, bytes: statSync(file).size };
}

test("solids and the forces on them are drawn", async () => {
  const { page, faults, picture } = await open("../../models/quadruped.lag");
  const shapes = await page.evaluate(() => JSON.parse(document.getElementById("run").textContent).drawings.map(({ shape }) => shape));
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
  assert.equal(await page.textContent("#clock"), "3.00 s");
  assert.notEqual(await picture(), played);
  assert.notEqual(await picture("figure canvas"), plot);
  await page.locator("figure canvas").first().click();
  assert.notEqual(await page.textContent("#clock"), "3.00 s");
  assert.ok(bytes < 3e6);
  assert.deepEqual(faults, []);
});

test("a robot can be orbited, on a dark phone", async () => {
  const { page, faults, picture } = await open("../../models/ur5_screws.lag", { colorScheme: "dark", viewport: { width: 360, height: 700 } });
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
  writeFileSync(join(folder, "r.urdf"), `<robot><link name="a"/><link name="b"><inertial><origin xyz="0 1 0"/><mass value="1"/></inertial></link>
    <joint name="${name}" type="continuous"><parent link="a"/><child link="b"/></joint></robot>`);
  writeFileSync(join(folder, "m.lag"), `/// ${markup}\nmodel M; import r = "r.urdf"; draw sphere(1) at r.link("b"), color = "${markup}";`);
  const { page, faults } = await open(join(folder, "m.lag"));
  assert.equal(await page.textContent("#doc"), markup);
  assert.ok((await page.locator("figcaption").first().textContent()).includes(markup));
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(faults, []);
});
