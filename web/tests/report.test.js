import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { audit } from "./support/audit.js";
import { NARROW, stage } from "./support/browser.js";
import { BINARY } from "./support/servers.js";

const site = stage({ serve: false });

const TURNS = `chat,speaker,text,code
a,helper,How was your week?,open <b>question</b>
a,seeker,I walked twice.,change talk
`;

test("a report fits 320 pixels, and the keyboard scrolls a table that is wider", async (t) => {
  const options = ["--labels", "given", "--label-column", "code", "--layer", "code"];
  const report = execFileSync(BINARY, ["analyse", "-", ...options], { input: TURNS, encoding: "utf8" });
  const { page } = await site.device(t, NARROW);
  await page.setContent(report);
  await page.getByRole("cell", { name: "open <b>question</b>" }).first().waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  await audit(page, "report");
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowRight");
  await page.waitForFunction(() => document.activeElement.scrollLeft > 0);
});
