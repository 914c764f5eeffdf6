import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./support/audit.js";
import { DESKTOP, NARROW, PHONE, stage } from "./support/browser.js";
import { becomes, eventually } from "./support/eventually.js";
import { nginx } from "./support/nginx.js";
import { PURGING, STORY } from "./support/seeker.js";
import { stagecoach } from "./support/servers.js";
import { CODES, studyFile } from "./support/study.js";
import { pair, Worker } from "./support/worker.js";

const site = stage({ serve: false });

const MARKUP = "<img src=x onerror=alert(1)>";
const EMAIL = "Write to me at sam@example.org";

/** A server for one test, so that no test meets another's workers in the queue. */
async function study(t, settings) {
  const server = await stagecoach(studyFile(settings));
  t.after(server.stop);
  /** A new device, with the frames that it sends and receives in `wire`. */
  async function arrive(options, participant) {
    const worker = new Worker((await site.device(t, options)).page, server, participant);
    worker.wire = await worker.wiretap();
    return worker;
  }
  return { server, arrive, paired: async () => pair(await arrive(), await arrive()) };
}

const sent = ({ wire }, kind) => wire.sent.filter(({ type }) => type === kind);

async function skipToCode(worker) {
  await worker.button("Skip").click();
  return worker.code();
}

test("two workers complete a study with surveys, and the export has both roles", async (t) => {
  const { server, paired } = await study(t);
  const { seeker, helper } = await paired();
  assert.deepEqual(sent(seeker, "consent"), [
    { type: "consent", agree: true, answers: { experience: "Once or twice", ease: 0 } },
  ]);
  await seeker.sees("You are Sam");
  assert.doesNotMatch(await helper.page.content(), /You are Sam/);

  await seeker.box.fill("I");
  await helper.root.locator(".waiting").waitFor();
  await seeker.tell(helper, "I snack all evening");
  await seeker.tell(helper, MARKUP);
  await helper.sees("0 of 2 turns");
  await helper.tell(seeker, "What are evenings like?");
  await helper.sees("1 of 2 turns");
  await seeker.tell(helper, "Long and quiet");
  await helper.tell(seeker, "That sounds lonely");
  assert.equal(await helper.root.locator("img").count(), 0);

  await seeker.button("Finish").click();
  await seeker.confirm("Finish");
  await helper.reaches("The chat has ended");
  await helper.button("Continue").click();
  for (const worker of [seeker, helper]) {
    await worker.reaches("A few last questions");
    await worker.pick("4");
    await worker.root.getByRole("textbox", { name: "anything else" }).fill("Café ☕");
    await worker.button("Send answers").click();
    assert.equal(await worker.code(), CODES.completed);
    assert.deepEqual(sent(worker, "survey")[0].answers, { natural: 4, comments: "Café ☕" });
  }
  await seeker.page.reload();
  assert.equal(await seeker.code(), CODES.completed);

  await eventually(async () => {
    const chats = await server.exported();
    assert.equal(chats.length, 1);
    assert.deepEqual(
      chats[0].messages.filter(({ role }) => role !== "system").map(({ role, text }) => [role, text]),
      [
        ["seeker", "I snack all evening"],
        ["seeker", MARKUP],
        ["helper", "What are evenings like?"],
        ["seeker", "Long and quiet"],
        ["helper", "That sounds lonely"],
      ],
    );
  });
});

test("pairing plays a sound and changes the title, and one browser can hold two workers", async (t) => {
  const { server, arrive } = await study(t);
  const first = await arrive();
  await first.page.addInitScript(() => {
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (when) {
      window.sound = this.context.state;
      start.call(this, when);
    };
  });
  await (await first.join()).reaches("Finding you a partner");
  assert.equal(await first.page.evaluate(() => window.sound), undefined);

  await new Worker(await first.page.context().newPage(), server).join();
  await first.reaches(/^You are the/);
  assert.match(await first.page.title(), /Your partner is here/);
  assert.equal(await first.page.evaluate(() => window.sound), "running");
});

test("a wait past the limit ends with its own code", async (t) => {
  const worker = await (await (await study(t, { wait: "2s" })).arrive()).join();
  await worker.reaches("Thank you for waiting");
  assert.equal(await worker.code(), CODES.unmatched);
});

test("reopening the link resumes the seat, and the participant id alone does not", async (t) => {
  const { arrive, paired } = await study(t);
  const { seeker, helper } = await paired();
  await seeker.tell(helper, "one");
  await helper.tell(seeker, "two");
  const log = await seeker.log();

  const back = await seeker.reopen();
  await back.reaches("Your chat");
  await becomes(back.log, log);
  await back.sees("You are the seeker");
  await back.tell(helper, "three");

  const stranger = await (await arrive({}, seeker.participant)).visit();
  await eventually(async () => {
    // The server may refuse the hello, or wait for the consent.
    if (await stranger.root.getByRole("checkbox").count()) await stranger.join();
    assert.equal(await stranger.root.locator("#page h2").textContent(), "This study cannot start");
  });
  assert.deepEqual(await stranger.log(), []);
});

test("timers that fire once a minute neither drop the socket nor miscount the time", async (t) => {
  const { arrive } = await study(t);
  const slow = await arrive();
  await slow.page.clock.install();
  await (await slow.join()).reaches("Finding you a partner");
  await slow.page.clock.pauseAt(await slow.page.evaluate(() => Date.now() + 5000));
  let pongs = 0;
  slow.wire.down = ({ type }) => type !== "pong" || ++pongs;

  for (let minute = 1; minute <= 3; minute++) {
    await slow.page.clock.fastForward(60_000);
    await becomes(() => pongs, minute);
    // The frame that follows the pong shows that the page has had it.
    slow.wire.inject({ type: "typing" });
    await becomes(() => slow.root.locator(".waiting").getAttribute("hidden"), null);
  }
  assert.match(await slow.root.locator("#left").textContent(), /^6:\d\d$/);
  assert.equal(sent(slow, "hello").length, 1);

  await (await arrive()).join();
  await slow.reaches(/^You are the/);
});

test("a link that still holds its placeholder says so, and is not tried again", async (t) => {
  const worker = await (await study(t)).arrive({}, "{{%PROLIFIC_PID%}}");
  await worker.page.clock.install();
  await (await worker.visit()).reaches("This study cannot start");
  assert.match(await worker.root.locator(".note").textContent(), /PROLIFIC_PID|placeholder/);
  await worker.page.clock.runFor(30_000);
  assert.equal(sent(worker, "hello").length, 1);
});

test("an unknown study says so, and a known one works under /coach/ behind nginx", async (t) => {
  const { server } = await study(t);
  const proxy = await nginx(server.url);
  t.after(proxy.stop);
  const worker = new Worker((await site.device(t)).page, { url: `${proxy.url}coach/` });
  await worker.visit(`${proxy.url}coach/study/mornings`);
  await worker.sees("There is no study at this address");
  await (await worker.join()).reaches("Finding you a partner");
});

test("consent needs the age box, and declining it gives a code and a way to start again", async (t) => {
  const { server, arrive } = await study(t);
  const worker = await (await arrive()).visit();
  await worker.button("I agree").click();
  await worker.sees("This study is for adults");
  await worker.button("I do not agree").click();
  assert.equal(await worker.code(), CODES.no_consent);
  assert.deepEqual(sent(worker, "consent"), [{ type: "consent", agree: false }]);
  assert.deepEqual(await server.exported(), []);

  await worker.button("Start again").click();
  await worker.reaches("Before you begin");
});

test("a half-written survey outlasts a reload, and a full study says how to leave it", async (t) => {
  const server = await stagecoach(`quota = 1${studyFile({ coach: "always", turns: 1 })}`);
  t.after(server.stop);
  const arrive = async () => new Worker((await site.device(t)).page, server).visit();
  const worker = await arrive();
  await worker.agree();
  await worker.button("Continue").click();
  await worker.pick("Many times");
  await worker.page.reload();
  await worker.reaches("A few questions first");
  assert.ok(await worker.root.getByRole("radio", { name: "Many times" }).isChecked());
  await worker.button("Meet your partner").click();
  await worker.enter();
  await worker.send("Hello");
  await worker.sees("1 turn");
  await worker.button("Finish").click();
  await worker.confirm("Finish");
  await worker.root.getByRole("textbox", { name: "anything else" }).fill("It was");
  await worker.page.reload();
  assert.equal(await worker.root.getByRole("textbox", { name: "anything else" }).inputValue(), "It was");
  assert.equal(await skipToCode(worker), CODES.completed);
  assert.equal(await worker.button("Start again").count(), 0);
  await (await arrive()).sees("return or cancel the task");
});

test("starting again when the study has filled meanwhile keeps the earlier code", async (t) => {
  const server = await stagecoach(`quota = 1\nrepeats = 2${studyFile({ coach: "always", turns: 1 })}`);
  t.after(server.stop);
  const enter = async () => (await new Worker((await site.device(t)).page, server).join()).enter();
  const [early, other] = [await enter(), await enter()];
  await early.button("Finish").click();
  await early.confirm("Leave early");
  assert.equal(await skipToCode(early), CODES.left_early);
  await other.send("Hello");
  await other.sees("1 turn");
  await other.button("Finish").click();
  await other.confirm("Finish");
  await other.reaches("A few last questions");

  await early.button("Start again").click();
  await early.confirm("Start again");
  await early.sees("here is your code once more");
  assert.equal(await early.code(), CODES.left_early);
});

test("a worker comes back to their chat, and in another browser gets only the survey", async (t) => {
  const visit = (name) =>
    `[[visit]]\nname = "${name}"\ndelay = "1s"\ncode = "${name}1"\nsurvey = [{ id = "sure", ask = "How sure are you now?", scale = [1, 5] }]\n`;
  const server = await stagecoach(studyFile({ coach: "always", turns: 1 }) + visit("week") + visit("month"));
  t.after(server.stop);
  const worker = new Worker((await site.device(t, { reducedMotion: "reduce" })).page, server);
  await (await worker.visit()).sees(/invited back.*“week”, after 1 second.*keep your participant id/);
  await (await worker.join()).enter();
  await worker.send("Change my plan to:\nWhat: swim\nWhen: Mondays at 6pm");
  await worker.button("Yes, that's my plan").click();
  await worker.sees("2 turns");
  await worker.button("Finish").click();
  await worker.confirm("Finish");
  await skipToCode(worker);
  await worker.sees("We will invite you back");

  const link = worker.page.url();
  const comeBack = (who, name) =>
    eventually(async () => {
      await who.page.goto(`${link}&visit=${name}`);
      await who.root.getByRole("heading", { name: /Welcome back|cannot start/ }).waitFor();
      assert.equal(await who.button("Continue").count(), 1);
    });
  await comeBack(worker, "week");
  await audit(worker.page, "study-welcome-back");
  await worker.button("Continue").click();
  await worker.sees("0 of 1 turn");
  await becomes(
    async () => /swim/.test(await worker.root.locator(".log > .coach").last().textContent()),
    true,
  );
  await audit(worker.page, "study-follow-up");
  await worker.send("I went once");
  await worker.sees(/^1 turn/);
  await worker.button("Finish").click();
  await worker.confirm("Finish");

  const elsewhere = new Worker((await site.device(t)).page, server, worker.participant);
  await comeBack(elsewhere, "month");
  await elsewhere.button("Continue").click();
  for (const [who, code] of [
    [worker, "week1"],
    [elsewhere, "month1"],
  ]) {
    await who.sees("How sure are you now?");
    await who.pick("4");
    await who.button("Send answers").click();
    assert.equal(await who.code(), code);
  }
  assert.doesNotMatch(await elsewhere.page.content(), /swim/);
  const [{ workers }] = await server.exported();
  assert.deepEqual([workers.seeker.week, workers.seeker.month], [{ sure: 4 }, { sure: 4 }]);
});

test("personal details are held back until they are edited or sent anyway", async (t) => {
  const { seeker, helper } = await (await study(t)).paired();
  await seeker.send(EMAIL);
  await seeker.button("Edit").click();
  assert.equal(await seeker.box.inputValue(), EMAIL);
  await seeker.tell(helper, "Let us talk here");

  await seeker.send(EMAIL);
  await seeker.button("Send anyway").click();
  await becomes(helper.heard, ["Let us talk here", EMAIL]);
  const [{ warn, ...warned }, again] = seeker.wire.says().slice(-2);
  assert.deepEqual([warn, again], [true, warned]);
  await becomes(() => seeker.unsent.count(), 0);
});

test("a long paste is marked as pasted, and the next message is not", async (t) => {
  const { seeker, helper } = await (await study(t)).paired();
  await seeker.box.fill("I eat late. ".repeat(8));
  for (const key of ["Control+a", "Control+x", "Control+v", "Enter"]) await seeker.box.press(key);
  await seeker.tell(helper, "I wrote all this myself. ".repeat(4).trim());
  assert.deepEqual(
    seeker.wire.says().map(({ pasted }) => pasted),
    [true, undefined],
  );
});

test("the one who did not write last is warned of silence, and told when the partner drops", async (t) => {
  const { arrive } = await study(t);
  const workers = [await arrive(), await arrive()];
  for (const { page } of workers) await page.clock.install();
  const { seeker, helper } = await pair(...workers);
  await seeker.tell(helper, "Hello");
  await becomes(seeker.said, ["Hello"]);
  for (const { page } of workers) await page.clock.fastForward("09:15");
  await helper.sees("Are you still there?");
  assert.doesNotMatch(await seeker.root.locator("#status").textContent(), /still there/);

  await helper.page.close();
  await seeker.sees("Your partner has lost their connection");
});

test("reporting ends the chat for both, and each gets a code", async (t) => {
  const { seeker, helper } = await (await study(t)).paired();
  await helper.tell(seeker, "Something unkind");
  await seeker.button("Report").click();
  await seeker.root.getByRole("textbox", { name: "What happened?" }).fill("They were rude");
  await seeker.confirm("Report");
  await helper.reaches("The chat has ended");
  assert.deepEqual(sent(seeker, "report"), [{ type: "report", reason: "They were rude" }]);

  await helper.button("Continue").click();
  for (const worker of [seeker, helper]) {
    await worker.reaches(/last questions|Thank you/);
    if (await worker.button("Skip").count()) await worker.button("Skip").click();
    assert.ok(Object.values(CODES).includes(await worker.code()));
    assert.doesNotMatch(await worker.page.content(), /They were rude/);
  }
});

test("withdrawing clears the chat from both screens and the export, and leaves a code", async (t) => {
  const { server, paired } = await study(t);
  const { seeker, helper } = await paired();
  await seeker.tell(helper, "My secret is marzipan");
  await helper.box.fill("Tell me about marzipan");
  await seeker.button("Withdraw").click();
  await seeker.confirm("Withdraw");
  await seeker.sees("Your data has been withdrawn");
  const code = await seeker.code();
  await helper.reaches(/last questions|Thank you/);
  for (const worker of [seeker, helper])
    await eventually(async () =>
      assert.doesNotMatch((await worker.page.content()) + (await worker.stored()), /marzipan/),
    );
  assert.doesNotMatch(JSON.stringify(await server.exported()), /marzipan/);
  await seeker.page.reload();
  assert.equal(await seeker.code(), code);

  await helper.button("Withdraw my data").click();
  await helper.confirm("Withdraw");
  await helper.sees("Your data has been withdrawn");
});

test("leaving asks first, and the code can be copied or taken back to Prolific", async (t) => {
  const { arrive } = await study(t);
  const worker = await (await arrive({ permissions: ["clipboard-read", "clipboard-write"] })).join();
  await worker.button("Leave the waiting room").click();
  await worker.confirm("Leave");
  assert.equal(await worker.code(), CODES.left_early);
  await worker.button("Copy code").click();
  await worker.sees("Copied.");
  assert.equal(await worker.page.evaluate(() => navigator.clipboard.readText()), CODES.left_early);
  assert.equal(
    await worker.root.getByRole("link", { name: "Return to Prolific" }).getAttribute("href"),
    `https://app.prolific.com/submissions/complete?cc=${CODES.left_early}`,
  );
  assert.equal(worker.page.url(), worker.url);
});

test("a partner that is the coach is called a bot, and its replies have no buttons or reasons", async (t) => {
  const worker = await (await (await study(t, { coach: "always" })).arrive()).visit();
  await worker.agree();
  await worker.sees("Your partner will be a bot");
  await worker.button("Back").click();
  await worker.join();
  await worker.sees("a bot, not a person. You can read");
  await worker.enter();
  await worker.hasReplies(1);
  await worker.say(STORY);
  await worker.root.getByRole("figure").waitFor();
  assert.equal(await worker.root.locator(".log :is(button, .why)").count(), 0);
});

const SCREENS = { desktop: DESKTOP, phone: PHONE, narrow: NARROW };

for (const [name, device] of Object.entries(SCREENS)) {
  for (const colorScheme of name === "narrow" ? ["light"] : ["light", "dark"]) {
    test(`axe finds nothing on any step, and none scrolls sideways: ${name}, ${colorScheme}`, async (t) => {
      const { arrive } = await study(t);
      const options = { ...device, colorScheme, reducedMotion: "reduce" };
      const [first, second] = [await arrive(options), await arrive(options)];
      async function check(worker, screen, heading) {
        if (heading) await worker.reaches(heading);
        await audit(worker.page, `study-${name}-${colorScheme}-${screen}`);
        const boxes = worker.root.locator("html, section, dialog");
        assert.ok(await boxes.evaluateAll((all) => all.every((e) => e.scrollWidth <= e.clientWidth)), screen);
      }
      async function checkDialog(worker, label, screen) {
        await worker.button(label).click();
        await check(worker, screen);
        await worker.page.keyboard.press("Escape");
      }

      await first.visit(first.url.replace(first.participant, "{{%PROLIFIC_PID%}}"));
      await check(first, "refused", "This study cannot start");
      await check(await first.visit(), "consent", "Before you begin");
      await first.agree();
      await check(first, "instructions");
      await first.button("Continue").click();
      await first.reaches("A few questions first");
      await first.pick("Many times");
      await check(first, "before");
      await first.button("Join the waiting room").click();
      await check(first, "waiting", "Finding you a partner");
      await second.join();
      for (const [index, worker] of [first, second].entries()) {
        await check(worker, `role-${index}`, /^You are the/);
        await worker.enter();
      }

      const [seeker, helper] = first.role === "seeker" ? [first, second] : [second, first];
      await check(helper, "empty");
      await helper.tell(seeker, "Hello! How have things been?");
      await seeker.tell(helper, PURGING);
      await seeker.root.locator(".system .helplines").waitFor();
      await seeker.send(EMAIL);
      await seeker.button("Send anyway").waitFor();
      await check(seeker, "chat");
      if (name !== "desktop") await checkDialog(seeker, "Your role", "reminder");
      await checkDialog(seeker, "Finish", "early");
      await checkDialog(seeker, "Report", "report");
      await checkDialog(seeker, "Withdraw", "withdraw");
      helper.wire.inject({ type: "partner", present: false, seconds_left: 120 });
      await helper.sees("lost their connection");
      await check(helper, "away");

      await helper.tell(seeker, "I am glad that you told me");
      await seeker.tell(helper, "Thank you");
      await helper.button("Finish").click();
      await helper.confirm("Finish");
      await check(seeker, "over", "The chat has ended");
      await seeker.button("Continue").click();
      await check(seeker, "after", "A few last questions");
      assert.equal(await skipToCode(seeker), CODES.completed);
      await seeker.root.locator("#page .helplines").waitFor();
      await check(seeker, "code", "All done");
    });
  }
}

test("a crisis in the last survey puts helplines above the code, and a reload keeps them", async (t) => {
  const { arrive } = await study(t, { coach: "always" });
  const worker = await (await (await arrive(PHONE)).join()).enter();
  await worker.button("Finish").click();
  await worker.confirm("Leave early");
  await worker.root.getByRole("textbox", { name: /anything else/ }).fill("Most days I want to die.");
  await worker.button("Send answers").click();
  const code = await worker.code();
  const helpline = worker.root.getByRole("alert").getByRole("link", { name: "findahelpline.com" });
  await helpline.waitFor();
  await audit(worker.page, "study-crisis");
  await worker.page.reload();
  await helpline.waitFor();
  assert.equal(await worker.code(), code);
});
