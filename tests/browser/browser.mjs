// Starts the Chromium or Firefox that $BROWSER names, headless and with no way to look up a host.

import { basename } from "node:path";
import puppeteer from "puppeteer-core";

export function launch() {
  const executablePath = process.env.BROWSER ?? "";
  if (basename(executablePath).includes("firefox")) {
    const extraPrefsFirefox = { "network.dns.disabled": true };
    return puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox, timeout: 120_000 });
  }
  const args = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"];
  // Chromium refuses to start its sandbox as root.
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  const downloadBehavior = /** @type {const} */ ({ policy: "allow", downloadPath: process.cwd() });
  return puppeteer.launch({ executablePath, args, pipe: true, downloadBehavior, timeout: 120_000 });
}
