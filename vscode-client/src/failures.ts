import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { plainMessage } from "./text";

/** Python or the environment could not be made ready. The message says what to do. */
export class SetupError extends Error {}

/** The server went away during a request. The crash itself has been reported already. */
export class ServerStoppedError extends Error {
  constructor() {
    super("The Hotlens server stopped.");
  }
}

export function isCancellation(error: unknown): boolean {
  return (
    error instanceof vscode.CancellationError ||
    (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export const SHOW_LOG = "Show Log";
const OPEN_SETTINGS = "Open Settings";

export async function reportFailure(error: unknown, log: vscode.LogOutputChannel): Promise<void> {
  if (isCancellation(error) || error instanceof ServerStoppedError) {
    return;
  }
  log.error(messageOf(error));
  const actions = error instanceof SetupError ? [SHOW_LOG, OPEN_SETTINGS] : [SHOW_LOG];
  const choice = await vscode.window.showErrorMessage(plainMessage(messageOf(error)), ...actions);
  if (choice === SHOW_LOG) {
    log.show();
  } else if (choice === OPEN_SETTINGS) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "hotlens.pythonPath");
  }
}
