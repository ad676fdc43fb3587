import assert from "node:assert/strict";
import { eventually, post, scenario, shows, startOrder } from "./site.mjs";

const status = (page) => page.getByRole("status");
const refusal = (page) => page.getByRole("dialog").getByRole("alert");

scenario("start shows a refusal in place, and then the new execution", async (it) => {
  const { page, open, button, inspector, photograph } = it;
  await open("/workflows/echo");
  await button("Start…").click();
  const input = page.getByLabel("Input, as JSON");
  await input.fill('{"id": 1,\n oops}');
  await button("Start").click();
  await shows(refusal(page), /The input is not JSON.*line 2/);
  await photograph("start");

  await input.fill('\ufeff{"id": 9007199254740993}');
  await page.getByLabel("Name", { exact: true }).fill("child");
  await button("Start").click();
  await shows(refusal(page), /exists/);
  await page.getByLabel("Name", { exact: true }).fill("fresh");
  await button("Start").click();
  await shows(page.locator("h1"), /^fresh$/);
  await shows(inspector, /Output[^]*9007199254740993/);

  await button("Start again…").click();
  await eventually(async () =>
    assert.equal(await input.inputValue(), '{\n  "id": 9007199254740993\n}'),
  );
  await button("Start").click();
  await shows(page.locator("h1"), /^\d{8}T/);
});

scenario("an Express workflow gives its output at once", async ({ page, open, button, state }) => {
  await open("/workflows/quote");
  await state("Price").waitFor();
  await button("Start…").click();
  await page.getByLabel("Input, as JSON").fill("[7]");
  await button("Start").click();
  await shows(page.getByRole("dialog"), /Output[^]*\[\s+7\s+\]/);
});

scenario("an answer moves the graph on", async ({ page, open, button, state, inspector }) => {
  await open(await startOrder("approved", { cents: 60_000 }));
  await button("Answer…").click();
  await page.getByLabel("Output, as JSON").fill("yes");
  await button("Send the answer").click();
  await shows(refusal(page), /The output is not JSON/);
  assert.equal(await state("Pack").getAttribute("data-status"), "");
  await page.getByLabel("Output, as JSON").fill('"yes"');
  await button("Send the answer").click();
  await shows(status(page), /Succeeded/);
  await shows(inspector, /"approval": "yes"/);
  assert.equal(await state("Pack").getAttribute("data-status"), "succeeded");
});

for (const site of ["main", "alone"]) {
  const named = (name, body) => scenario(`${name} (${site})`, body, { site });

  named("stop asks first, and a redrive carries on", async ({ page, open, button, photograph }) => {
    await open(await startOrder(`stopped-${site}`, { cents: 60_000 }));
    await button("Answer…").waitFor();
    await button("Stop…").click();
    await button("Close").click();
    await page.reload();
    await shows(status(page), /Running/);

    await button("Stop…").click();
    await page.getByLabel("Cause").fill("The customer rang.");
    await photograph("stop");
    await button("Stop the execution").click();
    await shows(page.locator(".notice"), /Stopped in Ask a manager[^]*The customer rang/);

    await button("Redrive…").click();
    await button("Redrive").click();
    await button("Answer…").click();
    await page.getByRole("combobox", { name: "Answer" }).selectOption("Failure");
    await page.getByLabel("Error").fill("Manager.Refused");
    await button("Send the answer").click();
    await shows(page.locator(".notice"), /Failed in Ask a manager\nManager.Refused/);
  });

  named("cancel lets a catcher undo the work", async ({ page, open, button, state }) => {
    await open(await startOrder(`cancelled-${site}`, { card: "down" }));
    await shows(page.locator(".waits"), /Attempt 1 failed/);
    await button("Cancel…").click();
    await button("Cancel the execution").click();
    await shows(status(page), /Failed/);
    await eventually(async () =>
      assert.equal(await state("Release stock").getAttribute("data-status"), "succeeded"),
    );
    assert.equal(await state("Charge card").getAttribute("data-status"), "caught");
  });

  named(
    "a redrive from a state takes a corrected input",
    async ({ page, open, button, photograph }) => {
      await open(await startOrder(`corrected-${site}`, { card: "stolen" }));
      await button("Redrive…").click();
      await page.getByRole("combobox", { name: "From" }).selectOption("Charge card");
      const input = page.getByLabel("The state's input");
      await eventually(async () => assert.match(await input.inputValue(), /"card": "stolen"/));
      await input.fill((await input.inputValue()).replace("stolen", "good"));
      await photograph("redrive");
      await button("Redrive").click();
      await shows(status(page), /Succeeded/);
      await shows(page.locator(".facts"), /Redrives\s+1/);
    },
  );
}

scenario("a change that comes too late is refused in place", async ({ page, open, button }) => {
  await open(await startOrder("late", { cents: 60_000 }));
  await button("Answer…").click();
  await post("stop", { id: "order.late" });
  await button("Send the answer").click();
  await shows(refusal(page), /token/);

  await open(await startOrder("later", { cents: 60_000 }));
  await shows(page.locator("h1"), /^later$/);
  await button("Stop…").click();
  await post("stop", { id: "order.later" });
  await button("Stop the execution").click();
  await shows(refusal(page), /already ended/);
});
