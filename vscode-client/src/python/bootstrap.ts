/** Gives a Python that can run the server, which is the extension's own if it carries one. */
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { SetupError } from "../failures";
import { configuredPython } from "../settings";
import { checkedBundle } from "./bundle";
import { Environments, environmentsRoot, pythonOf } from "./environments";
import { Installer } from "./install";
import { checkConfiguredPython, findPython, hasHotlens } from "./interpreters";
import { findPrograms, Runner } from "./programs";
import { compileInBackground } from "./readers";

interface Wheel {
  file: string;
  version: string;
  hash: string;
}

async function bundledWheel(context: vscode.ExtensionContext): Promise<Wheel> {
  const folder = context.asAbsolutePath("dist");
  const name = (await fs.readdir(folder)).find((file) => file.endsWith(".whl"));
  const version = name?.split("-")[1];
  if (name === undefined || version === undefined) {
    throw new SetupError("The Hotlens extension lacks its server. Uninstall it and install it again.");
  }
  const file = path.join(folder, name);
  return { file, version, hash: createHash("sha256").update(await fs.readFile(file)).digest("hex") };
}

/** Tries uv, then pip: uv ignores pip's configuration, which may be the only way to a package index. */
async function installMethods(runner: Runner, installer: Installer, configured: string) {
  const [uv] = findPrograms("uv");
  const methods: ((folder: string) => Promise<void>)[] = [];
  const python =
    configured ||
    (await findPython(runner).catch((error: unknown) => {
      if (uv === undefined || !(error instanceof SetupError)) {
        throw error;
      }
      return undefined;
    }));
  if (uv !== undefined) {
    methods.push((folder) => installer.withUv(uv, folder, python));
  }
  if (python !== undefined) {
    methods.push((folder) => installer.withPip(python, folder));
  }
  return methods;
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

async function readyEnvironment(
  environments: Environments,
  runner: Runner,
  wheel: Wheel,
): Promise<string | undefined> {
  for (const folder of await environments.listReady()) {
    if (await hasHotlens(runner, pythonOf(folder), wheel.version)) {
      return folder;
    }
  }
  return undefined;
}

async function choosePython(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  report: (message: string) => void,
  cancellation: vscode.CancellationToken,
): Promise<string> {
  const storage = context.globalStorageUri.fsPath;
  await fs.mkdir(storage, { recursive: true });
  const runner = new Runner(storage, log, cancellation);
  const wheel = await bundledWheel(context);

  const configured = configuredPython();
  const bundle = configured ? undefined : await checkedBundle(runner, context.asAbsolutePath("dist/python"));
  if (bundle) {
    if (!bundle.hasReaders) {
      compileInBackground(context, log, bundle.python, wheel.hash);
    }
    return bundle.python;
  }
  if (configured) {
    await checkConfiguredPython(runner, configured);
    if (await hasHotlens(runner, configured, wheel.version)) {
      return configured;
    }
  }

  // A short key keeps numba's deepest files under the path limit of Windows.
  const key = createHash("sha256").update(wheel.hash).update(configured).digest("hex").slice(0, 10);
  const environments = new Environments(environmentsRoot(storage), key);
  const installer = new Installer(runner, wheel.file, (step) => report(`first use, ${step}`));
  const folder =
    (await readyEnvironment(environments, runner, wheel)) ??
    (await install(environments, await installMethods(runner, installer, configured)));
  await environments.markReady(folder);
  void environments.removeAbandoned();
  compileInBackground(context, log, pythonOf(folder), wheel.hash);
  return pythonOf(folder);
}

export async function serverPython(...start: Parameters<typeof choosePython>): Promise<string> {
  try {
    return await choosePython(...start);
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (syscall === undefined) {
      throw error;
    }
    const remedy =
      code === "ENOSPC"
        ? "The disk is full. Free some space and try again."
        : "Close the program that locks it, or check your rights to it, and try again.";
    throw new SetupError(`Hotlens could not use a file of its own (${message}). ${remedy}`);
  }
}
