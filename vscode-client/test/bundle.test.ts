import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { expect, test } from "vitest";
import { checkedBundle } from "../src/python/bundle";
import { Runner } from "../src/python/programs";
import { scratchFolder } from "./scratch";

const runnerThat = (succeeded: boolean) => ({ run: () => Promise.resolve({ succeeded }) }) as unknown as Runner;

function bundleWith(changes: Record<string, string | null>): string {
  const folder = scratchFolder();
  const contents = {
    target: "linux-x64",
    executable: "python",
    sizes: { python: 6, "reader.nbc": 4 },
    readers: { "reader.nbc": createHash("sha256").update("code").digest("hex") },
  };
  const files = { "contents.json": JSON.stringify(contents), python: "python", "reader.nbc": "code" };
  for (const [name, text] of Object.entries<string | null>({ ...files, ...changes })) {
    if (text !== null) {
      fs.writeFileSync(path.join(folder, name), text);
    }
  }
  return folder;
}

test("a sound bundle is used, and the small extension has none", async () => {
  const folder = bundleWith({});
  const python = path.join(folder, "python");
  expect(await checkedBundle(runnerThat(true), folder)).toEqual({ python, hasReaders: true });
  fs.accessSync(python, fs.constants.X_OK);
  expect(await checkedBundle(runnerThat(true), path.join(folder, "absent"))).toBeUndefined();
});

test.each([
  ["python", null],
  ["python", "pyt"],
  ["reader.nbc", "coda"],
  ["contents.json", "{"],
  ["contents.json", null],
])("with %s as %s, the message names it and says to install again", async (name, text) => {
  const failure = expect(checkedBundle(runnerThat(true), bundleWith({ [name]: text }))).rejects;
  await failure.toThrow(new RegExp(`${name} is missing or has changed.*install it again`));
});

test("a Python that does not run has a remedy", async () => {
  await expect(checkedBundle(runnerThat(false), bundleWith({}))).rejects.toThrow("set hotlens.pythonPath");
});
