/** Gives a Python that can run the server, making an environment for it on first use. */
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { SetupError } from "../failures";
import { configuredPython } from "../settings";
import { Environments, pythonOf } from "./environments";
import { Installer } from "./install";
import { checkConfiguredPython, findPython, hasHotlens } from "./interpreters";
import { findPrograms, Runner } from "./programs";

async function bundledWheel(context: vscode.ExtensionContext): Promise<{ file: string; version: string }> {
  const folder = context.asAbsolutePath("dist");
  const name = (await fs.readdir(folder)).find((file) => file.endsWith(".whl"));
  const version = name?.split("-")[1];
  if (name === undefined || version === undefined) {
    throw new SetupError(
      "This build of Hotlens lacks its server. Install one made by `python3 dev.py package`.",
    );
  }
  return { file: path.join(folder, name), version };
}

/** Tries uv, then pip: uv ignores pip's configuration, which may be the only way to a package index. */
function installMethods(runner: Runner, installer: Installer, configured: string) {
  const [uv] = findPrograms("uv");
  const withPip = async (folder: string) =>
    installer.withPip(configured || (await findPython(runner)), folder);
  return uv === undefined
    ? [withPip]
    : [(folder: string) => installer.withUv(uv, folder, configured || undefined), withPip];
}

async function install(
  environments: Environments,
  methods: ((folder: string) => Promise<void>)[],
): Promise<string> {
  let firstFailure: unknown;
  for (const method of methods) {
    const folder = await environments.createFolder();
    try {
      await method(folder);
      return folder;
    } catch (error) {
      await environments.remove(folder);
      if (!(error instanceof SetupError)) {
        throw error;
      }
      firstFailure ??= error;
    }
  }
  throw firstFailure;
}

export async function serverPython(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  report: (message: string) => void,
  cancellation: vscode.CancellationToken,
): Promise<string> {
  const root = path.join(context.globalStorageUri.fsPath, "envs");
  await fs.mkdir(root, { recursive: true });
  const runner = new Runner(root, log, cancellation);
  const wheel = await bundledWheel(context);

  const configured = configuredPython();
  if (configured) {
    await checkConfiguredPython(runner, configured);
    if (await hasHotlens(runner, configured, wheel.version)) {
      return configured;
    }
  }

  const hash = createHash("sha256").update(await fs.readFile(wheel.file));
  // A short key keeps numba's deepest files under the path limit of Windows.
  const environments = new Environments(root, hash.update(configured).digest("hex").slice(0, 10));
  const use = async (folder: string): Promise<string> => {
    await environments.markReady(folder);
    void environments.removeAbandoned();
    return pythonOf(folder);
  };
  for (const folder of await environments.listReady()) {
    if (await hasHotlens(runner, pythonOf(folder), wheel.version)) {
      return use(folder);
    }
  }

  const installer = new Installer(runner, wheel.file, (step) => report(`first use, ${step}`));
  const folder = await install(environments, installMethods(runner, installer, configured));
  try {
    await installer.compileKernels(folder);
  } catch (error) {
    await environments.remove(folder);
    throw error;
  }
  return use(folder);
}
