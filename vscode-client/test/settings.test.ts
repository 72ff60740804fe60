import * as os from "node:os";
import * as path from "node:path";
import { expect, test } from "vitest";
import { configuredPython, serverSettings } from "../src/settings";
import { workspace } from "./vscode";

const PROJECT = path.resolve("/project");

test("folders are resolved against the workspace and the home folder", () => {
  workspace.workspaceFolders = [{ uri: { fsPath: PROJECT } }];
  workspace.settings = {
    symbolPaths: ["bin", "~/pdb", "~old"],
    pathMap: { "/app": "." },
    pythonPath: " ~/py ",
  };
  expect(serverSettings()).toMatchObject({
    symbolPaths: [path.join(PROJECT, "bin"), path.join(os.homedir(), "pdb"), path.join(PROJECT, "~old")],
    pathMap: { "/app": PROJECT },
  });
  expect(configuredPython()).toBe(path.join(os.homedir(), "py"));
});

test("values of the wrong type give the defaults", () => {
  workspace.settings = {
    symbolPaths: [1],
    symbolServers: null,
    pathMap: { a: 1 },
    lineHeat: 0,
    diagnostics: 0,
    showAddresses: 1,
  };
  const defaults = { symbolPaths: [], symbolServers: [], pathMap: {}, lineHeat: true, showAddresses: false };
  expect(serverSettings()).toEqual({ ...defaults, diagnostics: true });
});

test("a single text stands for a list of one", () => {
  workspace.settings = { symbolPaths: PROJECT };
  expect(serverSettings().symbolPaths).toEqual([PROJECT]);
});
