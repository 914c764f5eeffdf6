// Writes the README's picture: one real chat, on a desktop in light and on a phone in dark.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { launch, PHONE } from "./browser.js";
import { Seeker, STORY } from "./seeker.js";
import { stagecoach } from "./servers.js";

const OUT = process.argv[2] ?? fileURLToPath(new URL("../../../docs/images/chat.png", import.meta.url));
const HEIGHT = 720;

const server = await stagecoach();
const browser = await launch();

async function open(width, options) {
  const page = await browser.newPage({
    ...options,
    viewport: { width, height: HEIGHT },
    reducedMotion: "reduce",
  });
  return new Seeker(page, server.url).visit();
}

async function picture({ page }) {
  await page.evaluate(() => document.activeElement.blur());
  return `<img alt="" src="data:image/png;base64,${(await page.screenshot()).toString("base64")}">`;
}

try {
  const desktop = await (await open(1040)).begin();
  await desktop.say("I'd like to lose some weight, but I always end up snacking in the evening.");
  await desktop.say(STORY);
  await desktop.root.getByRole("figure").last().waitFor();
  const storageState = await desktop.page.context().storageState();
  const phone = await open(375, { ...PHONE, colorScheme: "dark", storageState });
  await phone.hasReplies(3);

  const sheet = await browser.newPage({ viewport: { width: 1600, height: 900 } });
  await sheet.setContent(`<style>
    div { display: inline-flex; align-items: center; gap: 32px; padding: 24px 32px; background: #dfe6da }
    img { border: 1px solid #cfc5b2; border-radius: 14px }
    img + img { border: 6px solid #46514b; border-radius: 34px }
  </style><div>${await picture(desktop)}${await picture(phone)}</div>`);
  const png = await sheet.locator("div").screenshot();
  if (png.length >= 200_000) throw new Error(`the picture is ${png.length} bytes; keep it under 200,000`);
  await mkdir(dirname(OUT), { recursive: true });
  await writeFile(OUT, png);
  console.log(`${OUT}: ${png.length} bytes`);
} finally {
  await browser.close();
  await server.stop();
}
