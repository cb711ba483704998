// Real rps processes, and pages in real Chromium. Each helper takes the test's context, and cleans up after that test.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PHONE = { viewport: { width: 360, height: 680 }, hasTouch: true };
export const PROJECTOR = { viewport: { width: 1920, height: 1080 } };
const PATIENCE_MS = 90_000;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--no-proxy-server"],
});
after(() => browser.close());

export async function eventually(what, holds) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    assert(Date.now() < deadline, `never came: ${what()}`);
    await sleep(20);
  }
}

/** An rps with a home of its own. */
export function rps(t, ...args) {
  const home = mkdtempSync(join(tmpdir(), "rps-"));
  const binary = process.env.RPS_BIN ?? join(ROOT, "target/debug/rps");
  const child = spawn(binary, args, { cwd: home, env: { PATH: process.env.PATH, RPS_HOME: home } });
  const closed = once(child, "close");
  const run = { child, home, out: "", news: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    run.out += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text) => {
    run.news += text;
  });
  run.says = (words) =>
    eventually(
      () => `${words}, in:\n${run.news}`,
      () => run.news.includes(words),
    );
  run.type = (line) => child.stdin.write(`${line}\n`);
  run.succeeds = async () => {
    await eventually(
      () => `the end of:\n${run.news}`,
      () => child.exitCode !== null,
    );
    assert.equal((await closed)[0], 0, run.news);
    return run.out;
  };
  t.after(async () => {
    // A node must get the chance to stop its anvil.
    child.kill(args[0] === "node" ? "SIGINT" : "SIGKILL");
    await closed;
    rmSync(home, { recursive: true });
  });
  return run;
}

/** Ann's invitation, with its `ticket` and `link`. The page is her own, unless the flags name another. */
export async function invite(t, ...flags) {
  const own = flags.includes("--page") ? [] : ["--web", "--port", "0"];
  const host = rps(t, "invite", "--json", "--name", "Ann", ...own, ...flags);
  await host.says("Waiting for");
  return Object.assign(host, JSON.parse(host.news.match(/^\{.*/m)[0]));
}

/** A device. Its test fails if any of its pages throws, breaks its own policy, or asks anything of another origin. */
export async function device(t, size = PHONE, { alsoAsks } = {}) {
  const context = await browser.newContext(size);
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  context.on("request", (request) => {
    const allowed = [alsoAsks, request.frame().url()].filter(Boolean).map((url) => new URL(url).origin);
    if (!request.isNavigationRequest() && !allowed.includes(new URL(request.url()).origin)) faults.push(request.url());
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context;
}

export async function open(context, link) {
  const page = await context.newPage();
  await page.goto(link);
  return page;
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

export function sees(page, words) {
  return page.getByText(words).first().waitFor();
}

export async function joinAs(page, name) {
  await page.getByRole("textbox", { name: "Your name" }).fill(name);
  await button(page, "Join").click();
  return page;
}

export async function phone(t, link, name) {
  return joinAs(await open(await device(t), link), name);
}

/** Checks the screen for overflow and for accessibility, in light and dark, and saves it under target/screens. */
export async function look(page, name) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({
      path: join(ROOT, `target/screens/${name}-${colorScheme}.png`),
      fullPage: true,
      animations: "disabled",
    });
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
    );
  }
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide`);
}

/** Saves the page's record, and gives what `rps verify` says of it. */
export async function verify(t, page) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Save the record").click()]);
  return rps(t, "verify", await download.path()).succeeds();
}

export async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Another way to the host's server, with the same link's code, that can be cut. */
export async function cable(t, link) {
  const { hostname, port, pathname } = new URL(link);
  const sockets = [];
  let isCut = false;
  const server = createServer({ noDelay: true }, (near) => {
    if (isCut) return near.destroy();
    const far = connect({ host: hostname, port, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.push(from);
      from.on("error", () => to.destroy()).pipe(to);
    }
  });
  const cut = () => {
    isCut = true;
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  t.after(cut);
  return {
    link: (await listen(t, server)) + pathname,
    cut,
    mend: () => {
      isCut = false;
    },
  };
}
