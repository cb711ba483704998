// Prints the page's figures for docs/measurements.md.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { button, device, invite, joinAs, open, phone, ROOT, sees } from "./support.js";

function median(times) {
  return `${Math.round(times.toSorted((a, b) => a - b)[times.length >> 1])} ms`;
}

/** Gives a function for the time at which `selector` first holds `words`, from now on. Every page has the same clock. */
async function watch(page, selector, words) {
  const start = ([selector, words]) => {
    window.seen = new Promise((resolve) => {
      const check = () => document.querySelector(selector)?.textContent.includes(words) && resolve(Date.now());
      new MutationObserver(check).observe(document, { subtree: true, childList: true, characterData: true });
    });
  };
  await page.evaluate(start, [selector, words]);
  return () => page.evaluate(() => window.seen);
}

function tap(target) {
  return target.evaluate((element) => {
    element.click();
    return Date.now();
  });
}

test("size", async (t) => {
  const { link } = await invite(t);
  let bytes = 0;
  for (const file of readdirSync(join(ROOT, "page/built"))) {
    const response = await fetch(new URL(file.replace("index.html", "/"), link), { method: "HEAD" });
    assert.equal(response.headers.get("content-encoding"), "gzip");
    bytes += Number(response.headers.get("content-length"));
  }
  console.log(`the page, compressed: ${bytes} bytes`);
});

test("opening and joining", async (t) => {
  const [toBox, toEngine, toButtons] = [[], [], []];
  for (let run = 0; run < 7; run++) {
    const host = await invite(t);
    const page = await (await device(t)).newPage();
    const network = await page.context().newCDPSession(page);
    await network.send("Network.enable");
    await network.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 10,
      downloadThroughput: 10e6 / 8,
      uploadThroughput: 10e6 / 8,
    });
    await page.addInitScript(() => {
      new MutationObserver(() => {
        window.boxAt ??= document.querySelector("input") && performance.now();
      }).observe(document, { subtree: true, childList: true });
    });
    const engine = page.waitForEvent("requestfinished", (request) => request.url().endsWith(".wasm"));
    await page.goto(host.link);
    await engine;
    toEngine.push(await page.evaluate(() => performance.now()));
    toBox.push(await page.evaluate(() => window.boxAt));
    await page.getByRole("textbox").fill("Ben");
    const shown = await watch(page, ".moves", "rock");
    const tapped = await tap(button(page, "Join"));
    toButtons.push((await shown()) - tapped);
    await page.close();
  }
  console.log(
    `at 10 Mbit/s: the name's box ${median(toBox)}, the engine ${median(toEngine)}, Join to the buttons ${median(toButtons)}`,
  );
});

test("a throw between two browsers", async (t) => {
  const host = await invite(t, "--players", "3", "--watch");
  const pages = [await phone(t, host.link, "Ben"), await phone(t, host.link, "Cleo")];
  await host.says("2 of 3");
  host.type("");
  const times = [[], []];
  for (let number = 1; number <= 42; number++) {
    const [first, second] = number % 2 ? pages : pages.toReversed();
    await button(first, "rock").click();
    await second.locator(".player.other").getByText("has chosen").waitFor();
    const shown = await Promise.all(pages.map((page) => watch(page, ".call", `Throw ${number}.`)));
    const tapped = await tap(button(second, "rock"));
    times[number % 2].push(Math.max(...(await Promise.all(shown.map((time) => time())))) - tapped);
  }
  console.log(`the second tap to both screens, for each player as the second: ${times.map(median).join(", ")}`);
});

test("a knock-out of 30 browsers", async (t) => {
  const host = await invite(t, "--players", "30", "--watch");
  const peakMemory = () => readFileSync(`/proc/${host.child.pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)?.[1];
  const pages = [];
  while (pages.length < 30) {
    const page = await open(await device(t), host.link);
    await page.emulateMedia({ reducedMotion: "reduce" });
    await page.evaluate(() =>
      setInterval(
        () => document.querySelectorAll(".moves [aria-disabled=false]")[Math.floor(Math.random() * 3)]?.click(),
        500,
      ),
    );
    pages.push(await joinAs(page, `Pupil ${pages.length + 1}`));
  }
  await host.says("The draw is made");
  const started = Date.now();
  let kilobytes = 0;
  const polling = setInterval(() => {
    kilobytes = (host.child.exitCode === null && peakMemory()) || kilobytes;
  }, 100);
  await Promise.all(pages.map((page) => sees(page, /(is|are) the champion/)));
  const { rounds } = JSON.parse(await host.succeeds());
  clearInterval(polling);
  assert(kilobytes > 0);
  const walkovers = rounds.flat().filter((game) => game.walkover).length;
  console.log(
    `30 browsers: ${(Date.now() - started) / 1000} s, ${walkovers} walkovers, the organiser ${Math.round(kilobytes / 1024)} MB`,
  );
});
