// Each game, played from the page against the real binary.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { test } from "node:test";
import jsQR from "jsqr";
import {
  button,
  device,
  eventually,
  invite,
  joinAs,
  listen,
  look,
  open,
  PHONE,
  PROJECTOR,
  phone,
  ROOT,
  rps,
  sees,
  verify,
} from "./support.js";

/** Reads a QR code from rows of booleans, in which true is light. */
function scan(rows) {
  const SCALE = 4;
  const pixels = rows.flatMap((row) =>
    Array(SCALE).fill(row.flatMap((isLight) => Array(4 * SCALE).fill(isLight ? 255 : 0))),
  );
  const image = Uint8ClampedArray.from(pixels.flat());
  return jsQR(image, rows[0].length * SCALE, rows.length * SCALE, { inversionAttempts: "dontInvert" })?.data;
}

function scanTerminal(text) {
  const lines = text.split("\n").filter((line) => line.startsWith("█"));
  return scan(lines.flatMap((line) => ["█▀", "█▄"].map((light) => [...line].map((block) => light.includes(block)))));
}

async function scanProjector(page) {
  const squares = (svg) => {
    const places = [...Array(svg.viewBox.baseVal.width).keys()];
    return places.map((y) => places.map((x) => !svg.firstChild.isPointInFill(new DOMPoint(x + 0.5, y + 0.5))));
  };
  return scan(await page.getByRole("img", { name: "QR code" }).evaluate(squares));
}

/** Presses whatever `selector` finds, until the page shows `end`. */
async function playUntil(page, end, selector) {
  const hasEnded = ([end, selector]) => {
    if (document.body.textContent.match(end)) return true;
    const buttons = document.querySelectorAll(selector);
    buttons[Math.floor(Math.random() * buttons.length)]?.click();
  };
  await eventually(
    () => end,
    () => page.evaluate(hasEnded, [end, selector]),
  );
}

test("two series, the second by keyboard, with a record that verifies", async (t) => {
  const host = await invite(t, "--games", "3");
  assert.equal(scanTerminal(host.news), host.link);
  const page = await open(await device(t), host.link);
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket));
  await sees(page, "Ann invites you to play");
  await sees(page, "the best of 3");
  await look(page, "join");
  await joinAs(page, "\u200b");
  await sees(page, "Try another");
  assert.deepEqual(sockets, [], "nothing is dialled before the player has joined");

  await joinAs(page, "Ben");
  await host.says("Ben has joined");
  await button(page, "rock").waitFor();
  await look(page, "series-start");
  await button(page, "paper").dblclick();
  await page.locator(".player.own").getByText("has chosen").waitFor();
  await look(page, "series-waiting");
  host.type("rock");
  await sees(page, "Your paper beats rock.");
  host.type("scissors");
  await page.locator(".player.other").getByText("has chosen").waitFor();
  await look(page, "series-throw");
  await button(page, "rock").click();
  await sees(page, "You beat Ann, 2–0.");
  await sees(page, /The seal 0x\w{8}… held scissors/);
  await look(page, "series-over");
  assert.match(await verify(t, page), /Ben/);

  await button(page, "Again?").press("Enter");
  await button(page, "rock").focus();
  await page.keyboard.press("Tab");
  for (const score of ["0 to 1", "0 to 2"]) {
    await page.keyboard.press("Enter");
    host.type("scissors");
    await sees(page, `The score is ${score}`);
  }
  await sees(page, "Games won: you 1, Ann 1.");
  await button(page, "No, thanks").click();
  await sees(page, "Thanks for playing");
  assert.deepEqual(
    JSON.parse(await host.succeeds()).games.map((game) => game.result),
    ["lose", "win"],
  );
});

test("cards, with a reload in mid-game", async (t) => {
  const host = await invite(t, "--cards", "--strategy", "greedy");
  const page = await phone(t, host.link, "Ben");
  const attack = page.getByRole("button", { name: /^Attack/ });
  await attack.first().waitFor();
  await page.getByText("The rules").click();
  await look(page, "cards");
  const board = await page.locator(".side, .hand").allInnerTexts();
  await page.reload();
  await attack.first().waitFor();
  assert.deepEqual(await page.locator(".side, .hand").allInnerTexts(), board);

  await playUntil(page, "What was checked", "button.playing-card");
  const [{ result }] = JSON.parse(await host.succeeds()).games;
  await sees(page, { win: "Ann beat you", lose: "You beat Ann", draw: "A draw" }[result]);
  await look(page, "cards-over");
  assert.match(await verify(t, page), /Ann/);
});

test("the defender sees the board while the attacker chooses", async (t) => {
  const host = await invite(t, "--cards", "--penalties", "9");
  const page = await phone(t, host.link, "Ben");
  await playUntil(page, "They are picking one of yours", "button.playing-card");
  assert.equal(await page.locator(".wall .playing-card").count(), 6);
  await look(page, "cards-defending");
});

test("a knock-out of browsers and terminals, on a projector", async (t) => {
  const host = await invite(t, "--players", "6", "--watch", "--move-time", "600");
  const projector = await open(await device(t, PROJECTOR), `${host.link}/watch`);
  assert.equal(await scanProjector(projector), host.link);
  await sees(projector, host.link.replace("http://", ""));
  const terminals = [
    [host.link, "Dara"],
    [host.ticket, "Eli"],
  ].map(([way, name]) => rps(t, "join", way, "--name", name, "--strategy", "random"));
  const phones = [];
  for (const name of ["Ben", "Cleo", "Ben"]) phones.push(await phone(t, host.link, name));
  await sees(projector, "5 of 6 here");
  await phones[1].reload();
  await sees(phones[1], "5 of 6 here");
  await sees(projector, "Ben (2)");
  await look(projector, "projector-lobby");
  await look(phones[0], "lobby");

  host.type("");
  await sees(projector, "Semi-finals");
  await look(projector, "projector-bracket");
  const late = await phone(t, host.link, "Finn");
  await sees(late, "The table is full, so you can only watch.");
  await look(late, "bracket");
  await Promise.all(phones.map((page) => playUntil(page, /(is|are) the champion/, ".moves [aria-disabled=false]")));

  const { champion, rounds } = JSON.parse(await host.succeeds());
  assert(rounds.flat().every((game) => !game.walkover));
  await sees(projector, `${champion} is the champion`);
  for (const terminal of terminals) assert((await terminal.succeeds()).includes(`${champion} is the champion`));
  assert((await verify(t, phones[0])).includes(`${champion} is the champion`));
  await look(projector, "projector-champion");
  await look(phones[0], "champion");
});

test("a bracket of 24 fits the projector, with live scores", async (t) => {
  const host = await invite(t, "--players", "24", "--watch", "--move-time", "600");
  const projector = await open(await device(t, PROJECTOR), `${host.link}/watch`);
  const names =
    "Ada Ben Cleo Dara Eli Finn Gia Hugo Ines Jon Kai Lena Mo Nia Omar Pia Quinn Ravi Sol Tess Uma Vik Wilhelmina-Josephine";
  const players = names.split(" ").map((name) => rps(t, "join", host.ticket, "--name", name, "--strategy", "random"));
  await sees(projector, `${players.length} of 24 here`);
  await look(projector, "projector-class-lobby");
  const last = await phone(t, host.link, "Zoe");
  await playUntil(last, /The score is (1 to|. to 1)/, ".moves [aria-disabled=false]");
  await eventually(
    () => "a live score",
    async () => (await projector.locator(".live .throws").allInnerTexts()).includes("1"),
  );
  await look(projector, "projector-class");
  assert(await projector.evaluate(() => document.documentElement.scrollHeight <= innerHeight));
});

test("names and moves are text, whatever they hold", async (t) => {
  const moves = ["<img src=x>", "<b>lizard</b>", "סלע", "paper", "W".repeat(30)];
  const host = await invite(t, "--strategy", "paper", "--best-of", "1", ...moves);
  const page = await open(await device(t), `${host.link}`);
  await page.goto(page.url().replace("from=Ann", "from=<i>Ann</i>"));
  await sees(page, "<i>Ann</i> invites you");
  await joinAs(page, "שרה <u>");
  await button(page, moves[0]).waitFor();
  await look(page, "series-odd-names");
  await button(page, moves[0]).click();
  await sees(page, "Your <img src=x> beats paper.");
  assert.equal(await page.locator("img, u, bdi *").count(), 0);
  // A name that runs from right to left must not carry its score to the other side.
  const [own, other] = await Promise.all(["own", "other"].map((side) => page.locator(`.player.${side}`).boundingBox()));
  assert(own.x < other.x);
  assert.equal(await page.locator(".player.own bdi").innerText(), "שרה <u>");
  assert.equal(JSON.parse(await host.succeeds()).games[0].opponent, "שרה <u>");
});

test("a page from another server plays through a relay, and that server never sees the ticket", async (t) => {
  const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(JSON.stringify([request.url, request.headers]));
    const file = request.url.replace("/rps/", "") || "index.html";
    response.setHeader("Content-Type", TYPES[extname(file)] ?? "image/svg+xml");
    response.end(readFileSync(join(ROOT, "page/built", file)));
  });
  const site = await listen(t, server);
  const relay = new URL((await invite(t)).link).origin;
  const host = await invite(t, "--page", `${site}/rps/`, "--relay", relay, "--strategy", "rock", "--best-of", "1");
  assert.equal(scanTerminal(host.news), host.link);
  const page = await open(await device(t, PHONE, { alsoAsks: relay }), host.link);
  await sees(page, `This page comes from ${new URL(site).host}`);
  await joinAs(page, "Ben");
  await button(page, "paper").click();
  await sees(page, "You beat Ann, 1–0.");
  await host.succeeds();
  assert(requests.length > 0 && !requests.join().includes(host.ticket));
});
