// The browser, the servers of crates/asl-server/tests/server/viewer/host.rs, and a test's page.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 120_000;

const { chromium } = createRequire(import.meta.url)("playwright-core");
const host = spawn(process.env.VIEWER_HOST, ["--ignored", "--nocapture", "viewer::host::serve"], {
  cwd: "crates/asl-server",
  stdio: ["pipe", "pipe", "inherit"],
});
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
after(async () => {
  await browser.close();
  host.stdin.end();
});

const urls = await new Promise((resolve, reject) => {
  createInterface(host.stdout).on("line", (it) => it.startsWith("{") && resolve(JSON.parse(it)));
  host.on("exit", () => reject(new Error("The servers did not start.")));
});

/** A test with a page of its own, which must raise no error and ask nothing of another host. */
export function scenario(name, body, { site = "main", ...options } = {}) {
  test(name, async (t) => {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 860 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults = [];
    // A URL counts once, since a slow machine polls it more often.
    const traffic = { bytes: new Map(), paths: [] };
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(`A script ran: ${dialog.message()}`));
    page.on("console", (message) => {
      // A breach of the content security policy is reported here. Refusals are part of the tests.
      const isRefusal = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !isRefusal) faults.push(message.text());
    });
    page.on("request", (it) => it.url().startsWith(urls[site]) || faults.push(it.url()));
    page.on("response", (it) => {
      const path = it.url().split("/ui/data/")[1];
      if (!path) return;
      traffic.bytes.set(path, Number(it.headers()["content-length"]));
      traffic.paths.push(path.split("?")[0]);
    });
    try {
      await body({
        page,
        traffic,
        url: urls[site],
        open: (fragment) => page.goto(`${urls[site]}/ui/#${fragment}`),
        button: (name) => page.getByRole("button", { name, exact: true }),
        link: (name) => page.getByRole("link", { name, exact: true }),
        state: (name) => page.locator(".state", { has: page.getByText(name, { exact: true }) }),
        inspector: page.locator("aside"),
        photograph: (name, fullPage) =>
          page.screenshot({ path: `target/viewer/${name}.png`, fullPage }),
        // Times depend on the machine's load, so they are reported and never asserted.
        async timed(label, action) {
          const began = performance.now();
          traffic.bytes.clear();
          await action();
          const ms = Math.round(performance.now() - began);
          const fetched = [...traffic.bytes.values()].reduce((sum, bytes) => sum + bytes, 0);
          t.diagnostic(`${label}: ${ms} ms, ${fetched} bytes`);
          return fetched;
        },
      });
      assert.deepEqual(faults, []);
    } catch (error) {
      await page.screenshot({ path: `target/viewer/failed ${name}.png` });
      t.diagnostic(faults.join("\n"));
      throw error;
    } finally {
      await context.close();
    }
  });
}

/** Waits until `check` no longer throws. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(50);
    }
  }
}

/** Waits until the text of the first element matches. */
export function shows(locator, pattern) {
  return eventually(async () => assert.match(await locator.first().innerText(), pattern));
}

/** Asks for a change as another reader would. */
export async function post(action, body) {
  const reply = await fetch(`${urls.main}/ui/data/${action}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  assert.equal(reply.status, 200, await reply.text());
}

/** Starts an order, and gives the fragment of its page. */
export async function startOrder(name, changes) {
  const input = JSON.stringify({ card: "good", cents: 100, items: ["lamp"], ...changes });
  await post("start", { workflow: "order", name, input });
  return `/executions/order.${name}`;
}
