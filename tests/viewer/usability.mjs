import assert from "node:assert/strict";
import { eventually, post, scenario, shows, startOrder } from "./site.mjs";

/** Presses a key until the focused element has this name. */
async function reach(page, name, key = "Tab") {
  const focused = () =>
    page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  for (let presses = 0; presses < 60; presses += 1) {
    await page.keyboard.press(key);
    if (name.test(await focused())) return;
  }
  assert.fail(`${key} does not reach ${name}`);
}

scenario("an execution is found, inspected and stopped by keyboard alone", async (it) => {
  const { page, open, link, state, inspector } = it;
  const press = (key) => page.keyboard.press(key);
  await startOrder("keys", { cents: 60_000 });
  await open("/");
  await link("order").waitFor();
  await press("/");
  await page.keyboard.type("keys\n");
  await link("keys").waitFor();
  await reach(page, /^keys$/);
  await press("Enter");
  await shows(page.locator(".waits"), /Ask a manager/);

  await reach(page, /: 1 (succeeded|running)$|not entered$/);
  await reach(page, /^Ask a manager/, "ArrowDown");
  await press("Enter");
  await shows(inspector.getByRole("heading"), /Ask a manager/);
  // The page's updates leave the focus where it is.
  await page.waitForResponse(/data\/execution\?/);
  assert.ok(await state("Ask a manager").evaluate((it) => it === document.activeElement));
  await press("Escape");
  await shows(inspector.getByRole("heading"), /Execution/);

  await reach(page, /^Timeline$/, "Shift+Tab");
  await press("Enter");
  await page.getByRole("treeitem", { name: /Charge card/ }).waitFor();
  await reach(page, /^Timeline$/);
  await press("ArrowDown");
  await press("Enter");
  await shows(inspector.getByRole("heading"), /Charge card/);

  await reach(page, /^Stop…$/, "Shift+Tab");
  await press("Enter");
  await press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await press("Enter");
  await page.keyboard.type("Operator\n");
  await shows(page.locator(".notice"), /Stopped in Ask a manager\nOperator/);
});

const PAGES = {
  workflows: ["/", "tbody"],
  workflow: ["/workflows/order", ".state"],
  executions: ["/executions", "tbody"],
  graph: ["/executions/order.A-1042?state=Charge+card", ".attempt"],
  timeline: ["/executions/order.missing?view=timeline", ".span"],
  events: ["/executions/order.large?view=events", ".event-row"],
};

scenario(
  "nothing is wider than a narrow window",
  async ({ page, open, photograph }) => {
    for (const [name, [fragment, selector]] of Object.entries(PAGES)) {
      await open(fragment);
      await page.locator(selector).first().waitFor();
      await photograph(`narrow-${name}`, name !== "executions");
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
    }
    await page.getByRole("option", { name: /ExecutionStarted/ }).click();
    await eventually(async () => assert.ok((await page.locator("aside h2").boundingBox()).y < 740));
  },
  { viewport: { width: 360, height: 740 } },
);

/** The texts whose contrast with their background is below WCAG's 4.5. It runs in the page. */
function faintTexts() {
  const luminance = (colour) => {
    const linear = colour.match(/[\d.]+/g).map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const background = (element) => {
    if (element.matches("text")) return getComputedStyle(element.parentNode.firstElementChild).fill;
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((it) => it.nodeValue?.trim());
  const shown = [...document.querySelectorAll("body *")].filter(
    (it) => hasText(it) && it.getClientRects().length,
  );
  const faint = shown.filter((it) => {
    const ratio =
      luminance(getComputedStyle(it)[it.matches("text") ? "fill" : "color"]) /
      luminance(background(it));
    return !(Math.max(ratio, 1 / ratio) >= 4.5);
  });
  return faint.map((it) => it.textContent);
}

for (const colorScheme of ["light", "dark"]) {
  scenario(
    `text is legible in the ${colorScheme} theme, and the other can be chosen`,
    async ({ page, open, photograph }) => {
      const isDark = () =>
        page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
      for (const [name, [fragment, selector]] of Object.entries(PAGES)) {
        await open(fragment);
        await page.locator(selector).first().waitFor();
        await eventually(async () => assert.deepEqual(await page.evaluate(faintTexts), []));
        if (name === "graph") await photograph(colorScheme);
      }
      assert.equal(await isDark(), colorScheme === "dark");
      await page.getByRole("button", { name: /^Switch to/ }).click();
      await page.reload();
      assert.equal(await isDark(), colorScheme !== "dark");
    },
    { colorScheme },
  );
}

scenario("a lost connection is said, and the page recovers", async (it) => {
  const { page, open, button, state, photograph } = it;
  await open(await startOrder("offline", { cents: 60_000 }));
  await button("Answer…").waitFor();
  await page.context().setOffline(true);
  await shows(page.getByRole("alert"), /The server cannot be reached\. What you see is from/);
  assert.equal(await state("Ask a manager").getAttribute("data-status"), "running");
  await photograph("offline");
  await button("Stop…").click();
  await button("Stop the execution").click();
  await shows(page.getByRole("dialog").getByRole("alert"), /may or may not have done this/);
  await button("Close").click();

  await post("stop", { id: "order.offline" });
  await page.context().setOffline(false);
  await shows(page.getByRole("status"), /Aborted/);
  await page.getByRole("alert").waitFor({ state: "hidden" });
});
