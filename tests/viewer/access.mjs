import assert from "node:assert/strict";
import { scenario, shows } from "./site.mjs";

scenario(
  "a read-only server offers no change",
  async ({ page, open, state }) => {
    for (const fragment of [
      "/executions/order.large",
      "/executions/order.missing",
      "/workflows/order",
    ]) {
      await open(fragment);
      await shows(page.locator("h1"), new RegExp(`^${fragment.split(/[./]/).at(-1)}$`));
      await state("Pack").waitFor();
      assert.deepEqual(await page.getByRole("button", { name: /…$/ }).allInnerTexts(), []);
    }
    await page.getByText("Read-only").waitFor();
  },
  { site: "readOnly" },
);

scenario(
  "a link survives the login, and an ended session leads back to it",
  async ({ page, open, button, photograph }) => {
    const logIn = async () => {
      await page.getByLabel("User").fill("ada");
      await page.getByLabel("Password").fill("test");
      await photograph("login");
      await button("Log in").click();
      await shows(page.locator("h1"), /^large$/);
    };
    await open("/executions/order.large");
    await logIn();
    await page.context().clearCookies();
    await logIn();
    await button("Log out").click();
    await button("Log in").waitFor();
  },
  { site: "login" },
);
