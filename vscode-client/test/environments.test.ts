import * as fs from "node:fs";
import * as path from "node:path";
import { expect, test, vi } from "vitest";
import { Environments } from "../src/python/environments";
import { Installer } from "../src/python/install";
import type { Runner } from "../src/python/programs";
import { scratchFolder } from "./scratch";

const DAY_MS = 24 * 60 * 60 * 1000;

test("only a finished install of this version is used", async () => {
  const root = scratchFolder();
  const [ours, others] = [new Environments(root, "ab"), new Environments(root, "abc")];
  const finished = await ours.createFolder();
  await ours.markReady(finished);
  await ours.createFolder();
  await others.markReady(await others.createFolder());
  expect(await ours.listReady()).toEqual([finished]);
});

test.each([
  [0.9, ["finished", "unfinished"]],
  [1.1, ["finished"]],
  [29, ["finished"]],
  [31, []],
])("after %s days without use, another version keeps %j", async (days, kept) => {
  const root = scratchFolder();
  const environments = new Environments(root, "ours");
  fs.mkdirSync(path.join(root, "unfinished"));
  fs.mkdirSync(path.join(root, "finished"));
  await environments.markReady(path.join(root, "finished"));
  vi.useFakeTimers({ toFake: ["Date"], now: vi.getRealSystemTime() + days * DAY_MS });
  await environments.removeAbandoned();
  expect(fs.readdirSync(root).sort()).toEqual(kept);
});

test.each([
  ["OSError: [Errno 28] No space left on device", "The disk is full"],
  ["ensurepip is not available", "lacks venv or ensurepip"],
  ["connection broken by 'SSLError(certificate verify failed)'\nNo matching distribution", "is not trusted"],
  ["connection broken by 'ProxyError'\nNo matching distribution", "cannot be reached"],
  ["No matching distribution found for numba", "has no build of a dependency"],
  ["Segmentation fault", "The log has the cause"],
])("an install that fails with %j is explained", async (output, cause) => {
  const run = vi.fn(() => Promise.resolve({ succeeded: false, output }));
  const installer = new Installer({ run } as unknown as Runner, "hotlens.whl", vi.fn());
  await expect(installer.withPip("python", "folder")).rejects.toThrow(cause);
  expect(run).toHaveBeenCalledOnce();
});
