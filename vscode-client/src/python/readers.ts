/** Compiles the readers that no trace has needed yet. A trace that is being opened compiles its own. */
import { spawn } from "node:child_process";
import * as os from "node:os";
import * as vscode from "vscode";
import { childEnvironment } from "./programs";

let isCompiling = false;

/** Readers that are compiled stay so if this is cut short, and the next start goes on from there. */
export function compileInBackground(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  python: string,
  build: string,
): void {
  const compiled = `${python} ${build}`;
  if (isCompiling || context.globalState.get("compiledReaders") === compiled) {
    return;
  }
  isCompiling = true;
  log.info("Compiling the other trace readers in the background");
  const child = spawn(python, ["-I", "-m", "hotlens", "prepare"], {
    cwd: context.globalStorageUri.fsPath,
    env: childEnvironment(),
    stdio: ["ignore", "ignore", "pipe"],
    windowsHide: true,
  });
  context.subscriptions.push({ dispose: () => child.kill() });
  child.stderr.on("data", (text: Buffer) => log.warn(text.toString()));
  child.on("error", (error) => log.warn(error.message));
  child.on("close", (status) => {
    isCompiling = false;
    if (status === 0) {
      log.info("All trace readers are compiled");
      void context.globalState.update("compiledReaders", compiled);
    }
  });
  if (child.pid !== undefined) {
    os.setPriority(child.pid, os.constants.priority.PRIORITY_LOW);
  }
}
