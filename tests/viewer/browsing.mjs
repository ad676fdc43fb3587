import assert from "node:assert/strict";
import { eventually, scenario, shows } from "./site.mjs";

scenario("workflows lead to their graphs and their executions", async (it) => {
  const { page, url, link, state, inspector, photograph } = it;
  await page.goto(url);
  const row = page.getByRole("row", { name: /^order/ });
  await shows(row, /100,00\d/);
  await shows(page.getByRole("row", { name: /^trial/ }), /1 running, but not served/);
  await photograph("workflows");

  await link("order").click();
  await state("Charge card").click();
  await shows(inspector, /Takes the payment[^]*"Payments.Busy"/);
  await photograph("workflow");

  await page.getByRole("link", { name: /^Failed/ }).click();
  await shows(page.getByRole("row", { name: /^missing/ }), /Pack\s*Warehouse.Missing/);
  assert.deepEqual(await page.locator("tbody th").allInnerTexts(), ["missing", "declined"]);
});

scenario("filters live in the URL", async ({ page, open, link, photograph }) => {
  const names = (...expected) =>
    eventually(async () =>
      assert.deepEqual(await page.locator("tbody th").allInnerTexts(), expected),
    );
  await open("/executions");
  await link("A-1042").waitFor();
  await photograph("executions");
  await page.getByLabel("Workflow", { exact: true }).selectOption("order");
  await page.getByLabel("Status", { exact: true }).selectOption("Failed");
  await names("missing", "declined");
  await page.getByLabel("State", { exact: true }).fill("Declined");
  await page.keyboard.press("Enter");
  await names("declined");

  await page.reload();
  await names("declined");
  assert.equal(await page.getByLabel("Status", { exact: true }).inputValue(), "FAILED");
  await page.goBack();
  await names("missing", "declined");
  await page.getByLabel("Started before").fill("2001-01-01T00:00");
  await shows(page.locator("main"), /No execution matches these filters/);
});

scenario("a state, a branch and an item show their own data", async (it) => {
  const { page, open, link, state, inspector, photograph } = it;
  await open("/executions/order.paid");
  await shows(inspector, /Input[^]*"busy"[^]*Output[^]*"r-20481"/);
  await state("Charge card").click();
  await shows(
    inspector,
    /2\. Succeeded[^]*1\. Payments.Busy[^]*Sent to the task[^]*The task's result/,
  );
  await photograph("state");
  await page.getByRole("link", { name: /1\. Payments.Busy/ }).click();
  await shows(inspector, /TaskFailed[^]*429 Too Many Requests/);

  await state("Pack").click();
  await inspector.getByRole("option", { name: /item 1/ }).click();
  await shows(inspector, /Input[^]*"rug"[^]*Output[^]*"rug"/);
  assert.equal(await state("Pack").getAttribute("aria-label"), "Pack: 1 succeeded");
  await link("Branch from Each item").click();
  await shows(inspector, /Branch from Each item[^]*Output[^]*\[\s+"lamp",\s+"rug"\s+\]/);

  await page.reload();
  await shows(inspector.getByRole("heading"), /Branch from Each item/);
});

scenario("the graph shows the route that was taken", async ({ page, open, state }) => {
  await open("/executions/order.declined");
  const statuses = {
    "Charge card": "caught",
    "Release stock": "succeeded",
    Declined: "failed",
    Pack: "",
  };
  for (const [name, status] of Object.entries(statuses)) {
    await eventually(async () =>
      assert.equal(await state(name).getAttribute("data-status"), status),
    );
  }
  assert.equal(await page.locator(".route.taken").count(), 4);
  assert.equal(await page.locator(".route.taken.catch").count(), 1);
});

scenario("the timeline nests visits, and events can be searched", async (it) => {
  const { page, open, link, inspector, photograph } = it;
  await open("/executions/order.missing");
  await link("Timeline").click();
  const failed = page.getByRole("treeitem", { name: /Failed Pack/ });
  assert.equal(await failed.getAttribute("aria-level"), "5");
  await page.getByLabel("Visits to show").selectOption("Errors and unfinished");
  await page.getByRole("treeitem", { name: /Reserve stock/ }).waitFor({ state: "detached" });
  await failed.click();
  await shows(inspector, /No shelf holds a unicorn/);

  await open("/executions/order.paid?view=timeline");
  await page.locator(".track .attempt").waitFor();
  await photograph("timeline");
  await page.getByRole("link", { name: /^Events/ }).click();
  await page.getByRole("option", { name: /TaskFailed/ }).click();
  await shows(inspector, /"previousEventId"/);
  await photograph("events");
  await page.getByLabel("Find events").fill("payments.b");
  await eventually(async () => assert.equal(await page.locator(".event-row").count(), 1));
  await page.getByLabel("Find events").fill("nothing like it");
  await page.getByText("No event matches.").waitFor();
});

scenario("users' text stays text, and numbers keep their digits", async (it) => {
  const { page, open, link, state, inspector } = it;
  const name = "<i>a/b?c#d&e+%41";
  const hasNoMarkup = async () =>
    assert.equal(await page.locator("main :is(b, i, img, script)").count(), 0);
  await open("/executions?workflow=markup");
  await link(name).click();
  await shows(inspector, /"large": 18446744073709551615/);
  await shows(inspector, /"odd": 9007199254740993/);
  assert.equal(await page.locator("h1").innerText(), name);
  await shows(page.locator(".notice"), /Failed in <\/text>&amp;\n<b>bold<\/b>/);
  assert.equal(await state("__proto__").getAttribute("data-status"), "succeeded");
  await state("<img src=x onerror=alert(1)>").click();
  await shows(inspector, /<script>alert\(2\)<\/script>/);
  assert.equal(await page.locator(".viewport :is([style], style)").count(), 0);
  for (const view of [/^Timeline/, /^Events/]) {
    await hasNoMarkup();
    await page.getByRole("link", { name: view }).click();
    await page.locator(".row:visible", { hasText: "</text>&amp;" }).first().waitFor();
  }
  await hasNoMarkup();

  await page.getByRole("link", { name: /^Children/ }).click();
  await link("child").click();
  await link(`markup.${name}`).click();
  await shows(page.locator("h1"), /^<i>a/);
});

scenario("what does not exist is said plainly", async ({ page, open }) => {
  await open("/executions/order.none");
  await page.getByText("There is no execution `order.none`.").waitFor();
  await open("/workflows/none%E0");
  await page.getByText("There is no workflow named").waitFor();
  await open("/executions/order.paid?visit=999999");
  await page.getByText("The history has no such visit.").waitFor();
  await open("/executions?cursor=nonsense");
  await shows(page.locator(".notice"), /cursor/i);
});

scenario(
  "an empty store says what to do",
  async ({ page, open, link, photograph }) => {
    await open("/");
    await page.getByText("There are no workflows yet.").waitFor();
    await link("Executions").click();
    await page.getByText("There are no executions yet.").waitFor();
    await photograph("empty");
  },
  { site: "empty" },
);
