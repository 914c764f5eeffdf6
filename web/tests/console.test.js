import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./support/audit.js";
import { stage } from "./support/browser.js";
import { becomes } from "./support/eventually.js";
import { openLab } from "./support/lab.js";
import { nginx } from "./support/nginx.js";
import { Researcher } from "./support/researcher.js";
import { stagecoach } from "./support/servers.js";
import { studyFile } from "./support/study.js";
import { pair, Worker } from "./support/worker.js";

const site = stage({ serve: false });

const MARKUP = "<img src=x onerror=alert(1)>";

// The words and the labels are model-written.
const VISIT = `chat,speaker,text
v1,helper,How has the week gone?
v1,seeker,I walked twice. I want to swim on Fridays but the pool is far away.
v1,seeker,"Out with the 👨‍👩‍👧 café cake is hard to refuse, sadly"
`;
const VISITS = `chat,speaker,text,info\n${["walk", "swim", "cycle", "dance", "run", "row"]
  .map(
    (sport) => `${sport},helper,How often do you ${sport}?,requesting
${sport},seeker,I ${sport} twice a week.,giving
${sport},seeker,Is that enough?,requesting
${sport},helper,It is a good start.,giving
`,
  )
  .join("")}`;

const lab = (t, study) => openLab(site, t, study);

/** One annotator's spans in a layer, cut from the text by code points, as Python would. */
const spans = (chats, name, wanted) =>
  chats
    .flatMap(({ messages }) => messages)
    .flatMap(({ text, annotations = [] }) =>
      annotations
        .filter(({ by, layer }) => by?.startsWith(name) && layer === wanted)
        .map(({ label, start, end }) => [label, [...text].slice(start, end).join("")]),
    );

test("a stranger sees the sign-in page, and a link works once, under /coach/ behind nginx too", async (t) => {
  const server = await stagecoach();
  t.after(server.stop);
  const proxy = await nginx(server.url);
  t.after(proxy.stop);
  const link = (await server.ownerLink()).replace(server.url, `${proxy.url}coach/`);
  const owner = new Researcher((await site.device(t)).page);

  assert.equal((await owner.page.goto(link.split("#")[0])).status(), 401);
  await owner.sees("stagecoach invite --owner");
  await audit(owner.page, "console-sign-in");
  await owner.page.goto(link);
  await owner.reaches("Welcome");
  assert.doesNotMatch(owner.page.url(), /join/);
  await audit(owner.page, "console-name");
  await owner.page.getByLabel("Your name").fill("Ada");
  await owner.press("Enter");
  await owner.sees("No chats yet");
  const [{ path, secure, httpOnly, sameSite }] = await owner.page.context().cookies();
  assert.deepEqual([path, secure, httpOnly, sameSite], ["/coach/console", true, true, "Strict"]);

  await owner.page.goto(link);
  await owner.reaches("This link did not work");
  await owner.link("Continue as Ada").click();
  assert.ok((await owner.invite("Ben")).startsWith(`${proxy.url}coach/console/#join=`));
  await owner.button("Sign out").click();
  await owner.confirm("Sign out");
  await owner.reaches("Sign in with your link");
});

test("a shared chat is corrected, learnt from, exported and erased, and its markup stays text", async (t) => {
  const { owner, seeker } = await lab(t);
  await (await seeker("private")).say("I keep marzipan in my desk.");
  const sharer = await seeker();
  await sharer.say("I would like to stop snacking. I joined a gym last week.");
  await sharer.say(MARKUP);

  await owner.read("snacking");
  await owner.sees(MARKUP);
  await owner.page.locator(".why").first().waitFor();
  assert.equal(await owner.page.locator("img").count(), 0);
  await owner.link("Annotate").click();
  await owner.label("stop snacking", "preparation");
  await owner.pressKeyOf("action");
  await owner.saved();
  assert.equal(await owner.page.locator("img").count(), 0);

  await owner.open("Models");
  await owner.button("Retrain").click();
  await owner.button("Switch to this model").click({ timeout: 60_000 });
  await owner.sees("Retrained here");
  const model = (await owner.page.getByRole("heading", { level: 3 }).textContent()).replace(
    "Model ",
    "model:",
  );
  await sharer.say("I went again today.");

  const chats = await owner.exported();
  assert.equal(chats.length, 1);
  assert.deepEqual(spans(chats, "Ada", "stage"), [
    ["preparation", "I would like to stop snacking."],
    ["action", "I joined a gym last week."],
  ]);
  assert.match(spans(chats, "model:", "stage").join(), /stop snacking/);
  assert.match(spans(chats, model, "stage").join(), /went again/);
  assert.doesNotMatch(spans(chats, model, "stage").join(), /stop snacking/);

  await owner.open("Models");
  await owner.button("Go back to the base model").click();
  await owner.button("Switch to this model").waitFor();
  await owner.read("snacking");
  await owner.button("Erase").click();
  await owner.confirm("Erase");
  await owner.sees("No chats match");
  await owner.open("Log");
  for (const action of [/^Export/, /^Eras/]) await owner.page.getByRole("cell", { name: action }).waitFor();
});

test("spans after an emoji are right by mouse and by keyboard, overlap, and can be undone", async (t) => {
  const { owner } = await lab(t);
  await owner.import(VISIT);
  await owner.annotate("cake", "Act");
  await owner.mark(" cake is hard ", "barrier");
  await owner.press(
    "ArrowLeft",
    "ArrowLeft",
    "ArrowLeft",
    "ArrowLeft",
    "Shift+ArrowRight",
    "Shift+ArrowRight",
  );
  await owner.pressKeyOf("disclose");
  await becomes(() => owner.tags("cake"), ["barrier", "disclose"]);

  await owner.press("Backspace");
  await becomes(() => owner.tags("cake"), []);
  await owner.press("Control+z", "Control+z");
  await becomes(() => owner.tags("cake"), ["barrier"]);
  await owner.press("Control+Shift+z");
  await becomes(() => owner.tags("cake"), ["barrier", "disclose"]);
  await owner.press("k", "k", "0");
  await owner.saved();

  assert.deepEqual(spans(await owner.exported(), "Ada", "act"), [
    ["none", "I walked twice."],
    ["barrier", "cake is hard"],
    ["disclose", "hard to refuse"],
  ]);
});

test("labels in a new layer outlast a lost connection", async (t) => {
  const { owner } = await lab(t);
  await owner.import(VISIT);
  await owner.open("Codebook");
  await owner.button("Add a layer").click();
  await owner.page.getByRole("textbox", { name: "Name" }).fill("mood");
  for (const [index, label] of ["bright", "low"].entries())
    await owner.page.getByLabel("Label", { exact: true }).nth(index).fill(label);
  await owner.button("Save the layer").click();
  await owner.sees("is saved");

  await owner.annotate("cake", "Mood");
  await owner.page.route("**/api/coding", (route) => route.abort());
  await owner.label("walked twice", "bright");
  await owner.pressKeyOf("low");
  await owner.sees("2 changes not saved");
  await owner.page.unrouteAll();
  await owner.button("Try again").click();
  await owner.saved();
  assert.deepEqual(
    spans(await owner.exported(), "Ada", "mood").map(([label]) => label),
    ["bright", "low"],
  );
});

test("coders only annotate, blind hides suggestions, and their disagreement is settled", async (t) => {
  const { owner, coder, seeker } = await lab(t);
  await (await seeker()).say("I want to eat less sugar. I started on Monday.");
  const [ben, cy] = [await coder("Ben"), await coder("Cy", { blind: true })];
  const suggestions = ({ page }) => page.locator(".tag.model");

  assert.deepEqual(await ben.places.allTextContents(), ["Annotate"]);
  await ben.page.goto(ben.page.url().replace(/#.*/, "#data"));
  await ben.page.waitForURL(/#annotate/);
  await ben.choose("Unlabelled");
  await suggestions(ben).first().waitFor();
  await ben.press("Enter");
  await ben.sentence("less sugar").locator(".tag.person").first().waitFor();
  await ben.page.getByRole("switch").check();
  await becomes(() => suggestions(ben).count(), 0);
  await ben.label("less sugar", "contemplation");
  await ben.pressKeyOf("action");
  await ben.saved();

  await cy.choose("Second opinion");
  await cy.label("less sugar", "preparation");
  await cy.pressKeyOf("action");
  await cy.saved();
  assert.deepEqual(await cy.tags("less sugar"), ["preparation"]);
  assert.equal(await suggestions(cy).count(), 0);
  assert.ok(await cy.page.getByRole("switch").isDisabled());

  await owner.open("Agreement");
  assert.match(
    await owner.page.getByRole("row", { name: "Ben and Cy" }).textContent(),
    /0\.33Unit: \w+ · n = 2/,
  );
  await audit(owner.page, "console-agreement");
  await owner.link("Settle them").click();
  await owner.button("Take this: Ben’s").waitFor();
  await audit(owner.page, "console-settle");
  await owner.button("Take this: Ben’s").click();
  await owner.button("Undo").click();
  await owner.button("Take this: Cy’s").click();
  await owner.sees("Settled as preparation");
  assert.deepEqual(spans(await owner.exported(), "settled:", "stage"), [
    ["preparation", "I want to eat less sugar."],
  ]);

  await owner.open("Team");
  await owner.page.getByRole("row", { name: "Ben" }).getByRole("button", { name: "Revoke" }).click();
  await owner.confirm("Revoke");
  await owner.sees("Revoked");
  await ben.button("Mine").click();
  await ben.reaches("Sign in with your link");
});

test("a faulty import names its row, and a sound one is labelled and analysed", async (t) => {
  const { owner } = await lab(t);
  await owner.import(VISITS.replace("giving", "givign"));
  await owner.sees(/(row|line) 3/i);
  await owner.import(VISITS);
  await owner.sees("6 chats added");
  await owner.button("Run the models").click();
  await owner.sees("have labelled 6 chats");

  await owner.open("Analyse");
  await owner.button("Run the analysis").click();
  const report = owner.page.frameLocator("iframe[sandbox='']");
  await report.getByText(/ratio/i).first().waitFor();
  const font = await report.locator("body").evaluate((body) => getComputedStyle(body).fontFamily);
  assert.doesNotMatch(font, /^"?Times/, "the report's own style is allowed");
  await audit(owner.page, "console-report");
  assert.match(await owner.download(owner.button("Save the report")), /^<!doctype html>/i);
  assert.ok(JSON.parse(await owner.download(owner.button("Save as JSON"))));

  await owner.page.getByLabel("Layers").fill("act\ninfo");
  await owner.button("Run the analysis").click();
  await report.getByRole("heading", { name: "Codes: act" }).waitFor();
  assert.match(await owner.download(owner.button("Save the tables")), /^PK.*tables\/codes-info\.csv/s);
});

test("a study's page follows its workers, and shows a report made after the chat", async (t) => {
  const { server, owner, newPage } = await lab(t, studyFile());
  await owner.open("Studies");
  await owner.link("Talking about eating habits").click();
  await owner.sees(`${server.url}study/evenings`);

  const { seeker, helper } = await pair(
    new Worker(await newPage(), server),
    new Worker(await newPage(), server),
  );
  await seeker.tell(helper, "I snack all evening");
  await helper.tell(seeker, "Something unkind");
  await helper.button("Finish").click();
  await helper.confirm("Leave early");
  await seeker.reaches("The chat has ended");
  assert.ok(await seeker.button("Report").isVisible());
  await seeker.button("Continue").click();
  await seeker.button("Report your partner").click();
  await seeker.root.getByRole("textbox", { name: "What happened?" }).fill("They were rude");
  await seeker.confirm("Report");
  await seeker.sees("Your report has been sent");

  await owner.link("Reported").waitFor();
  await audit(owner.page, "console-study");
  await owner.link("I snack all evening").click();
  await owner.sees("They were rude");
});

test("an imported chat that may be a minor's is set aside until it is confirmed", async (t) => {
  const { owner } = await lab(t);
  await owner.import("chat,text\nvisit-9,I am 14 years old\n");
  await owner.sees("Message 1 seems to be a minor’s");
  await audit(owner.page, "console-set-aside");
  await owner.button("They are adults").click();
  await owner.button("Confirm").click();
  await owner.page.getByRole("heading", { name: "Set aside" }).waitFor({ state: "hidden" });
  await owner.open("Chats");
  await owner.sees("I am 14 years old");
});

test("an imported story is listed, and can be removed", async (t) => {
  const { server, owner } = await lab(t);
  await server.importStories(
    "story\nI used to graze all evening. Now I make tea at nine and shut the kitchen door.\n",
  );
  await owner.open("Stories");
  await owner.sees("shut the kitchen door");
  await audit(owner.page, "console-stories");
  await owner.button("Remove").click();
  await owner.confirm("Remove");
  await owner.sees("No stories of your own yet");
});

test("axe finds nothing on any page, and none scrolls sideways at 800 px", async (t) => {
  const { owner, seeker } = await lab(t, studyFile());
  const { page } = owner;
  async function check(screen) {
    await page.locator(".loading").waitFor({ state: "detached" });
    await audit(page, `console-${screen}`);
    assert.ok(await page.locator("#page").evaluate((main) => main.scrollWidth <= main.clientWidth), screen);
  }
  async function tour(state) {
    for (const place of await owner.places.allTextContents()) {
      await owner.open(place);
      await check(`${state}-${place}`);
    }
  }

  await tour("empty");
  await (await seeker()).say("Hi, I'd like to lose weight but I snack every evening.");
  await owner.annotate("snack", "Act");
  await owner.mark("lose weight", "goal");
  await owner.saved();
  await owner.read("snack");
  await check("transcript");

  await page.setViewportSize({ width: 800, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  await check("dark-transcript");
  await tour("dark");
});
