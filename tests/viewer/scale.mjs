// What is drawn and fetched has a bound, however much is stored.

import assert from "node:assert/strict";
import { eventually, scenario, shows } from "./site.mjs";

const MOST_ELEMENTS = 1500;

async function isSmall(page, bytes, mostBytes) {
  const elements = await page.locator("*").count();
  assert.ok(elements < MOST_ELEMENTS, `${elements} elements`);
  assert.ok(bytes > 0 && bytes < mostBytes, `${bytes} bytes`);
}

scenario("100,000 executions are paged", async ({ page, open, link, timed }) => {
  const rows = page.locator("tbody th");
  await timed("the counts", () => open("/").then(() => link("order").waitFor()));
  const first = await timed("the first page", async () => {
    await open("/executions?workflow=order&status=SUCCEEDED");
    await link("old-100000").waitFor();
  });
  await isSmall(page, first, 60_000);
  assert.equal(await rows.count(), 50);

  const last = Number((await rows.last().innerText()).slice("old-".length));
  await timed("the next page", async () => {
    await link("Older").click();
    await shows(rows, new RegExp(`^old-${last - 1}$`));
  });
  await link("Newest").click();
  await link("old-100000").waitFor();

  await timed("the oldest, by name", async () => {
    await page.getByRole("searchbox").fill("old-1");
    await page.keyboard.press("Enter");
    await link("old-1").waitFor();
  });
});

scenario("a history of 25,000 events is windowed, and updated in place", async (it) => {
  const { page, open, link, button, state, traffic, timed } = it;
  const laps = (count) =>
    eventually(async () =>
      assert.equal(await state("Add").getAttribute("aria-label"), `Add: ${count} succeeded`),
    );
  await isSmall(
    page,
    await timed("the graph", () => open("/executions/counter.long").then(() => laps(6250))),
    40_000,
  );

  const picture = await page.locator(".viewport > svg").elementHandle();
  await button("Answer…").click();
  traffic.paths.length = 0;
  const update = await timed("one more lap", () =>
    button("Send the answer")
      .click()
      .then(() => laps(6251)),
  );
  assert.ok(update / traffic.bytes.size < 3000, `${update} bytes in ${traffic.paths}`);
  assert.ok(await picture.evaluate((it) => it.isConnected));

  const events = await timed("the first and last events", async () => {
    await page.getByRole("link", { name: /^Events/ }).click();
    await page.getByRole("option", { name: /ExecutionStarted/ }).waitFor();
    await page.getByRole("listbox", { name: "Events" }).press("End");
    await shows(page.locator(".event-row.active"), /^250\d\d\s+TaskSubmitted/);
  });
  await isSmall(page, events, 150_000);

  const timeline = await timed("the middle of the timeline", async () => {
    await link("Timeline").click();
    await page.getByRole("treeitem").first().waitFor();
    await page.getByRole("tree").evaluate((it) => (it.scrollTop = it.scrollHeight / 2));
    await shows(page.locator('.timeline-row[data-key="6260"]'), /Add/);
  });
  await isSmall(page, timeline, 150_000);
});

scenario("one item of 10,000 is found", async (it) => {
  const { page, open, link, button, state, inspector, timed, photograph } = it;
  const graph = await timed("the graph", async () => {
    await open("/executions/batch.wide");
    await shows(page.locator(".waits"), /and 997 more/);
    await eventually(async () =>
      assert.equal(await state("Sort").getAttribute("aria-label"), "Sort: 10000 succeeded"),
    );
  });
  assert.ok(graph < 100_000, `${graph} bytes`);
  await button("Show all 48.9 kB").click();
  await shows(inspector, /9999\s+\]/);

  const item = await timed("the item that failed", async () => {
    await state("Each row").getByText("Each row").click();
    await shows(inspector, /Items\s*10,000/);
    await photograph("map");
    await inspector.getByLabel("Status of the visits").selectOption("Failed");
    await inspector.getByRole("option", { name: /Item 4242/ }).click();
    await shows(inspector, /Item 4242[^]*The row has no date/);
  });
  await isSmall(page, item, 200_000);

  await link("Each row").click();
  await inspector.getByLabel("Item number").fill("9876");
  await inspector.getByRole("option", { name: /Item 9876/ }).click();
  await inspector.getByRole("option", { name: /Review/ }).click();
  await inspector.getByRole("button", { name: "Answer…" }).click();
  await button("Send the answer").click();
  await shows(page.locator(".waits"), /and 996 more/);

  const lists = await timed("the last item and the last wait", async () => {
    await link("Timeline").click();
    await page.locator(".twisty").click();
    await page.getByRole("treeitem", { name: /Item 0/ }).waitFor();
    await page.getByRole("tree").press("End");
    await page.getByRole("treeitem", { name: /Item 9999/ }).waitFor();
    await page.getByRole("link", { name: /^Waiting/ }).click();
    await page.locator(".wait-row:not([aria-busy])").first().waitFor();
    await page.getByRole("listbox", { name: /waiting for/ }).press("End");
    await shows(page.locator(".wait-row.active"), /item 9999/);
  });
  await isSmall(page, lists, 250_000);
});
