// Gives each block of some files of LaTeX to KaTeX, which throws at what it does not take.

import assert from "node:assert";
import { readFileSync } from "node:fs";
import katex from "katex";

const BLOCK = /^\\\[(.*?)\\\]$|^\\begin\{align\*\}.*?\\end\{align\*\}$/gms;

for (const path of process.argv.slice(2)) {
  const text = readFileSync(path, "utf8");
  assert.equal(text.replace(BLOCK, "").replace(/^%.*$/gm, "").trim(), "", `${path} has text outside its blocks`);
  for (const [whole, inner] of text.matchAll(BLOCK)) {
    katex.renderToString(inner ?? whole, { displayMode: true, strict: "error" });
  }
}
