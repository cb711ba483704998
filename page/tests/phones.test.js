// What phones do in the middle of a game, and each way in which the page can fail.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { button, cable, device, eventually, invite, joinAs, look, open, phone, rps, sees, verify } from "./support.js";

/** Ben wins the first throw of three, and `mishap` gives the page on which he wins the second. */
async function survives(t, mishap) {
  const host = await invite(t, "--strategy", "rock");
  const line = await cable(t, host.link);
  const first = await phone(t, line.link, "Ben");
  await button(first, "paper").click();
  await first.locator(".player.other").getByText("has chosen").waitFor();
  await sees(first, "The score is 1 to 0");
  const page = (await mishap(first, line, host)) ?? first;
  await button(page, "paper").click();
  await sees(page, "You beat Ann, 2–0.");
  assert.deepEqual(
    JSON.parse(await host.succeeds()).games.map((game) => game.score),
    [[0, 2]],
  );
  await verify(t, page);
}

test("a reload goes on with no tap", (t) =>
  survives(t, async (page) => {
    await page.reload();
    await sees(page, "Your paper beats rock.");
  }));

test("a second tab takes the game over, and the first signs nothing more", (t) =>
  survives(t, async (first, line, host) => {
    // The second tab never reaches the host, so only the browser's storage can stop the first.
    const second = await first.context().newPage();
    await second.routeWebSocket(/relay/, () => {});
    await Promise.all([second.waitForRequest(/ping/), second.goto(line.link)]);
    await button(first, "scissors").click();
    await sees(first, "You are playing in another tab");
    await look(first, "other-tab");
    assert(!host.news.includes("Throw 2"));
    await second.close();
    return open(first.context(), line.link);
  }));

test("a tab that is frozen for a minute keeps its game", (t) =>
  survives(t, async (page, _, host) => {
    const debug = await page.context().newCDPSession(page);
    await debug.send("Debugger.enable");
    await debug.send("Debugger.pause");
    await Promise.all([sleep(60_000), host.says("The connection broke")]);
    await debug.detach();
    await host.says("Connected again");
  }));

test("a cut connection is made again", (t) =>
  survives(t, async (page, line) => {
    line.cut();
    await sees(page, "The connection broke. Trying again");
    await look(page, "connection-broke");
    line.mend();
  }));

test("a reload between games asks again, and one after the end dials nobody", async (t) => {
  const host = await invite(t, "--strategy", "rock", "--best-of", "1", "--games", "2");
  const page = await phone(t, host.link, "Ben");
  await button(page, "paper").click();
  await button(page, "Again?").waitFor();
  await page.reload();
  await sees(page, "You beat Ann, 1–0.");
  await verify(t, page);
  await page.route(/\.(js|css|svg)$|\/$/, async (route) => route.fulfill({ path: fileOf(route.request().url()) }));
  await button(page, "No, thanks").click();
  await sees(page, "Thanks for playing");
  await host.succeeds();
  await page.reload();
  await sees(page, "Thanks for playing");
  await verify(t, page);
});

function fileOf(url) {
  return new URL(`../built/${new URL(url).pathname.slice(1) || "index.html"}`, import.meta.url).pathname;
}

test("a player who leaves is seen to, and a host who leaves is too", async (t) => {
  const host = await invite(t, "--players", "3", "--watch");
  const page = await phone(t, host.link, "Ben");
  await host.says("Ben has arrived");
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Leave").click();
  await host.says("Ben has gone");
  await button(page, "Join again").click();
  await joinAs(page, "Ben");
  await sees(page, "1 of 3 here");
  host.child.kill("SIGINT");
  await sees(page, "Ann has ended this invitation");
});

/** Runs in the page, and makes each opening of its database late, as on an old phone. */
function slowDownStorage() {
  Object.defineProperty(IDBOpenDBRequest.prototype, "onsuccess", {
    set(handler) {
      this.addEventListener("success", () => setTimeout(handler, 1000));
    },
  });
}

test("a pupil whose seat is freed can join again by another name, however slow the storage", async (t) => {
  const host = await invite(t, "--players", "3", "--watch");
  const context = await device(t);
  await context.addInitScript(slowDownStorage);
  const page = await joinAs(await open(context, host.link), "Rude");
  await host.says("Rude has arrived");
  host.type("remove Rude");
  await sees(page, "Ann has freed your seat");
  await page.reload();
  await button(page, "Join again").click();
  await joinAs(page, "Ben");
  await host.says("Ben has arrived");
});

test("a pupil who comes back after a walkover sees that they are out", async (t) => {
  const host = await invite(t, "--players", "4", "--watch", "--move-time", "20");
  const pages = [];
  for (const name of ["Ben", "Cleo", "Dara", "Eli"]) pages.push(await phone(t, host.link, name));
  await sees(pages[0], "You play");
  const context = pages[0].context();
  await pages[0].close();
  // The others tie for ever, so that the knock-out goes on.
  for (const page of pages.slice(1))
    await page.evaluate(() => setInterval(() => document.querySelector(".move button")?.click(), 1000));
  await host.says("beat Ben (walkover)");
  const page = await open(context, host.link);
  await sees(page, "You are out");
  await sees(page, "beat you, by a walkover");
});

test("a game that its host has left can still be seen and saved, with no server", async (t) => {
  const host = await invite(t);
  const page = await phone(t, host.link, "Ben");
  await button(page, "paper").click();
  host.type("rock");
  await sees(page, "Your paper beats rock.");
  await button(page, "rock").click();
  host.type("rock");
  await sees(page, "Both played rock.");
  host.child.kill("SIGINT");
  await sees(page, "Ann has left in mid-game");
  await button(page, "Try again").click();
  await sees(page, "Nobody answers");
  assert.match(await verify(t, page), /unfinished/);
});

test("a double tap plays one throw, even if the next is asked for at once", async (t) => {
  const host = await invite(t, "--strategy", "rock", "--best-of", "5");
  const page = await phone(t, host.link, "Ben");
  await button(page, "paper").waitFor();
  // On a busy machine the second tap would come too late, so the time for a double tap is stretched.
  await page.evaluate(
    "window.later = setTimeout; window.setTimeout = (work, ms) => later(work, ms === 350 ? 1e6 : ms); 0",
  );
  const { x, y } = await button(page, "paper").boundingBox();
  await page.touchscreen.tap(x + 20, y + 20);
  await sees(page, "The score is 1 to 0");
  await page.touchscreen.tap(x + 20, y + 20);
  await button(page, "scissors").press("Enter");
  await sees(page, "The score is 1 to 1");
});

test("a full table", async (t) => {
  const host = await invite(t);
  rps(t, "join", host.ticket, "--name", "Cleo");
  await host.says("Cleo has joined");
  const page = await phone(t, host.link, "Ben");
  await sees(page, "The table is full");
  await look(page, "full");
});

test("a host who has gone", async (t) => {
  const host = await invite(t);
  const page = await open(await device(t), host.link);
  await joinAs(page, " ");
  await sees(page, "Try another");
  host.child.kill("SIGKILL");
  await joinAs(page, "Ben");
  await sees(page, "Reaching Ann");
  await look(page, "connecting");
  await sees(page, "Either Ann has gone");
});

test("a connection that stays lost", async (t) => {
  const host = await invite(t);
  const line = await cable(t, host.link);
  const page = await phone(t, line.link, "Ben");
  await button(page, "rock").waitFor();
  line.cut();
  await page.getByText("The connection is lost").waitFor({ timeout: 240_000 });
  await look(page, "lost");
});

test("a link that is from a newer rps, or has no invitation", async (t) => {
  const host = await invite(t);
  const { origin } = new URL(host.link);
  const context = await device(t);
  const TICKET_OF_VERSION_2 = "rps1qgh4euag";
  await sees(await joinAs(await open(context, `${origin}/#ticket=${TICKET_OF_VERSION_2}`), "Ben"), "from a newer rps");
  await sees(await open(context, `${origin}/#ticket=${host.ticket};rm&stake=1`), "This link has no invitation");
});

test("terms with a stake are refused, whatever the link says", async (t) => {
  const node = rps(t, "node", "--port", "0", "--json");
  await eventually(
    () => node.news,
    () => node.out.includes("\n"),
  );
  const { rpc_url: url, address: contract } = JSON.parse(node.out.split("\n")[0]);
  const host = await invite(
    t,
    "--stake",
    "0.01ether",
    "--rpc-url",
    url,
    "--contract",
    contract,
    "--account",
    "alice",
    "--yes",
  );
  const page = await open(await device(t), host.link);
  await sees(page, `rps join ${host.ticket}`);
  await look(page, "stake");
  await page.goto(page.url().replace("stake=1", "wins=2"));
  await joinAs(page, "Ben");
  await sees(page, `rps join ${host.ticket}`);
  await host.says("The line works again");
});

test("a browser that lacks WebAssembly, storage or the engine", async (t) => {
  const host = await invite(t);
  const lacks = [
    ["This browser has no WebAssembly", (context) => context.addInitScript("delete window.WebAssembly")],
    ["cannot save your game", (context) => context.addInitScript("delete window.indexedDB")],
    ["The game did not load", (context) => context.route(/wasm/, (route) => route.abort())],
  ];
  for (const [words, takeAway] of lacks) {
    const context = await device(t);
    await takeAway(context);
    await sees(await open(context, host.link), words);
  }
});

test("a move that cannot be saved is not sent", (t) =>
  survives(t, async (page, _, host) => {
    await page.evaluate("IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError') }; 0");
    await button(page, "scissors").click();
    await sees(page, "cannot save your game");
    assert(!host.news.includes("Throw 2"));
    await page.reload();
  }));
