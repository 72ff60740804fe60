/** After a crash, offers to start again with the same traces. */
import * as vscode from "vscode";
import { SHOW_LOG } from "../failures";
import { OpenTraces } from "./openTraces";

const RESTART = "Restart";

export async function offerRestart(traces: OpenTraces, log: vscode.LogOutputChannel): Promise<void> {
  const hadTraces = traces.saved.length > 0;
  const remedy = hadTraces ? "Restart it to reopen your traces." : "Open a trace to start it again.";
  const message = `The Hotlens server stopped unexpectedly. ${remedy} If it stops again, the log has the cause.`;
  const choice = await vscode.window.showErrorMessage(message, ...(hadTraces ? [RESTART] : []), SHOW_LOG);
  if (choice === RESTART) {
    await traces.restore();
  } else if (choice === SHOW_LOG) {
    log.show();
    await offerRestart(traces, log);
  }
}
