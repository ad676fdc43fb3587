import assert from "node:assert/strict";
import { eventually, post, scenario, shows } from "./site.mjs";

for (const site of ["main", "alone"]) {
  scenario(
    `the page says why an execution is stuck (${site})`,
    async ({ page, open, state, inspector, photograph }) => {
      const waits = page.locator(".waits");
      await open("/executions/order.A-1042");
      await shows(
        waits,
        /Pack\s+item 1\s+Attempt 1 failed\. The next is in \d+ min.*Conveyor 4 has stopped/,
      );
      await waits.getByRole("link").click();
      await shows(inspector, /Retrying[^]*Warehouse.Jammed[^]*"piano"/);
      await photograph("stuck");

      await open("/executions/order.large");
      await shows(waits, /Ask a manager\s+Waiting for an answer to its token/);

      await open("/executions/trial.stranded");
      await page.getByText("No process serves this execution.").waitFor();
      await shows(waits, /A week\s+Its wait ends in 6 d 23 h/);
      await photograph("unserved");

      await open("/executions/order.damaged");
      await page.getByText("The store cannot go on with this execution.").waitFor();
      await photograph("damaged");

      await open("/executions/spread.files");
      await shows(waits, /Scan\s+item \d[^]*and 2 more/);
      await state("Scan").click();
      await shows(inspector, /distributed Map leave no events/);
    },
    { site },
  );
}

scenario("a failure leads to its visit", async ({ page, open, inspector, photograph }) => {
  await open("/executions/order.missing");
  await shows(
    page.locator(".notice"),
    /Failed in Pack\nWarehouse.Missing\nNo shelf holds a unicorn/,
  );
  await page.locator(".notice a").click();
  await shows(inspector, /Item 1[^]*Pack[^]*"unicorn"/);
  await photograph("failed");
});

scenario(
  "an execution that is stopped while nothing serves it no longer looks busy",
  async (it) => {
    const { open, state } = it;
    const looks = (status) =>
      eventually(async () =>
        assert.equal(await state("A week").getAttribute("data-status"), status),
      );
    await open("/executions/trial.stranded");
    await looks("running");
    await post("stop", { id: "trial.stranded" });
    await looks("aborted");
  },
);

scenario(
  "a store of format 1 has no definitions, but still a timeline",
  async ({ page, open, link, inspector, photograph }) => {
    await open("/executions/fork.branching");
    await page
      .getByRole("treeitem", { name: /Branch from/ })
      .first()
      .click();
    await shows(inspector, /Branch from[^]*Input/);
    await photograph("format-1");
    await link("Graph").click();
    await page.locator(".viewport").getByText("The store has no text of this version").waitFor();
  },
  { site: "format1" },
);

scenario("an execution that cannot be described is found and stopped", async (it) => {
  const { page, open, link, button } = it;
  await open("/executions?name=broken");
  await link("order.broken").click();
  await button("Stop…").click();
  await button("Stop the execution").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await open("/executions?workflow=order&status=ABORTED");
  await link("broken").waitFor();
});
