// Someone who reads pages of `mirkit trace` in a headless browser, whose program is $BROWSER.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./browser.mjs";

const browser = await launch();
after(() => browser.close());

/** @typedef {import("puppeteer-core").KeyInput} Key */

export class Reader {
  /** @param {import("puppeteer-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {string} file @param {Record<string, string>} address */
  async open(file, address = {}) {
    await this.page.goto("about:blank");
    await this.page.goto(`${pathToFileURL(file).href}#${new URLSearchParams(address)}`);
    await this.settle();
  }

  /** Waits until all that was asked for is drawn. */
  async settle() {
    await this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    await this.page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
  }

  /** @param {Key[]} keys */
  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.settle();
  }

  /** @param {string} text */
  async type(text) {
    await this.page.keyboard.type(text);
    await this.settle();
  }

  /** The first such element that has this text. @param {string} selector */
  async find(selector, text = "") {
    const at = (await this.texts(selector)).findIndex((it) => it.includes(text));
    assert.ok(at >= 0, `no ${selector} has “${text}”`);
    return (await this.page.$$(selector))[at];
  }

  /** @param {string} selector */
  async click(selector, text = "") {
    await (await this.find(selector, text)).click();
    await this.settle();
  }

  async back() {
    const from = await this.page.evaluate(() => (history.back(), location.href));
    await this.page.waitForFunction((from) => location.href !== from, {}, from);
    await this.settle();
  }

  /** Of the elements that are not hidden. @param {string} selector */
  texts(selector) {
    return this.page.$$eval(selector, (all) => all.filter((it) => it.checkVisibility()).map((it) => it.textContent));
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** @param {string} selector */
  async count(selector) {
    return (await this.texts(selector)).length;
  }

  paper() {
    return this.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  }

  async allowClipboard() {
    const session = await this.page.browser().target().createCDPSession();
    await session.send("Browser.grantPermissions", { permissions: ["clipboardReadWrite", "clipboardSanitizedWrite"] });
  }

  async clipboard() {
    await this.page.waitForFunction(() => document.querySelector("#toast")?.textContent);
    assert.match(await this.text("#toast"), /^Copied/);
    await this.page.$eval("#toast", (toast) => toast.replaceChildren());
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}

/**
 * A test in a tab of its own, which also fails if the page has an error or asks for another file.
 * @param {string} name @param {(reader: Reader) => Promise<void>} body
 */
export function scenario(name, body) {
  test(name, async () => {
    const page = await browser.newPage();
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(`${error}`));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => {
      if (!/^(?:data:|blob:|about:|file:[^#]*\.html)/.test(request.url())) faults.push(request.url());
    });
    try {
      // Tall enough for all of a small function, since only the rows in view exist.
      await page.setViewport({ width: 1600, height: 1800 });
      await body(new Reader(page));
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  });
}

export { browser };
