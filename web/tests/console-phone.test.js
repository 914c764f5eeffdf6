import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./support/audit.js";
import { stage } from "./support/browser.js";
import { becomes } from "./support/eventually.js";
import { openLab } from "./support/lab.js";
import { studyFile } from "./support/study.js";

const site = stage({ serve: false });

// The words and the labels are model-written.
const CODED = `chat,turn,speaker,text,coder,act,time
${["first", "second", "third", "fourth"]
  .map(
    (
      chat,
    ) => `the_${chat}_visit_with_a_rather_long_name,1,helper,How has the week gone?,Anastasia,question,00:01
the_${chat}_visit_with_a_rather_long_name,1,helper,How has the week gone?,Bartholomew,greeting,00:01
the_${chat}_visit_with_a_rather_long_name,2,seeker,I want to swim on Fridays but the pool is far away.,Anastasia,goal,00:05
`,
  )
  .join("")}minor,1,seeker,I am 14 years old,Anastasia,,00:01
`;

/** Whatever reaches past the screen's sides, or is cut off by a card. */
const overhanging = (page) =>
  page.evaluate(() => {
    const isCut = (node) => node.scrollWidth > node.clientWidth + 1;
    const frames = [
      document.documentElement,
      ...document.querySelectorAll("#page, .card, .annotated-chat, dialog[open]"),
    ];
    return frames.filter(isCut).map((node) => node.outerHTML.slice(0, 120));
  });

test("every page fits a phone and passes axe, at 375 px in the light and 320 px in the dark", async (t) => {
  const { server, owner, seeker } = await openLab(site, t, studyFile());
  const { page } = owner;
  const sharer = await seeker();
  await sharer.say("Hi, I'd like to lose weight but I snack every evening.");
  for (const concern of ["Should I double my metformin?", "I'm pregnant", "I make myself sick after meals"])
    await (await seeker("private")).say(concern);
  await server.importStories(
    "story\nI used to graze all evening. Now I make tea at nine and shut the door.\n",
  );
  await owner.import(CODED);
  await owner.button("Run the models").click();
  await owner.sees("have labelled");
  await owner.read("snack");
  const chat = new URL(page.url()).hash.replace("#chat", "");
  await owner.open("Models", "Act");
  await owner.button("Retrain").click();
  await owner.button("Switch to this model").waitFor({ timeout: 120_000 });

  for (const [width, colorScheme] of [
    [375, "light"],
    [320, "dark"],
  ]) {
    await page.setViewportSize({ width, height: 667 });
    await page.emulateMedia({ colorScheme });
    async function check(screen) {
      await page.locator(".loading").waitFor({ state: "detached" });
      await audit(page, `phone-${width}-${screen}`);
      assert.deepEqual(await overhanging(page), [], `${screen} at ${width} px`);
    }
    async function visit(hash) {
      await page.goto(page.url().replace(/#.*/, `#${hash}`));
      await page.reload();
      await page.locator("#page > .page").waitFor();
      await check(hash.replace(/\?.*/, ""));
    }

    await owner.button("Menu").click();
    await check("menu");
    await owner.open("Chats");
    assert.equal(await owner.places.count(), 0, "the menu closes");
    const pages = ["chats", `chat${chat}`, "studies", "study?id=evenings", "stories", "codebook", "log"];
    for (const hash of [...pages, ...["agreement", "settle", "models"].map((name) => `${name}?layer=act`)])
      await visit(hash);

    await visit("codebook");
    await owner.button("Add a layer").click();
    await check("layer-form");
    await visit("analyse");
    await owner.button("Run the analysis").click();
    await page.locator(".report").waitFor();
    await check("report");
    await visit("data");
    await page
      .getByLabel("Files")
      .setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from(CODED) });
    await owner.sees("Nothing is stored");
    await check("preview");
    await visit("team");
    await owner.button("New link").click();
    await owner.sees("Send this link");
    await check("link");

    await visit(`annotate${chat}&layer=act`);
    const label = width === 375 ? "goal" : "barrier";
    await owner.sentence("snack").click();
    await page.locator(".palette button", { has: page.getByText(label, { exact: true }) }).click();
    await becomes(() => owner.tags("snack"), [label]);
    await owner.saved();
    await check("annotated");
    await owner.button("Undo").click();
    await becomes(() => owner.tags("snack"), []);
    await owner.saved();
    await owner.button("Menu").click();
    await owner.button("Sign out").click();
    await check("dialog");
    await owner.press("Escape");
    await page.reload();
  }
});
