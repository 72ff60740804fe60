/** After a crash, offers to start again with the same traces. */
import * as vscode from "vscode";
import { reportFailure, SHOW_LOG } from "../failures";
import { openTrace } from "./opening";
import { SELECT, State } from "./protocol";
import { Server } from "./server";

const RESTART = "Restart";

async function restore(server: Server, lost: State, log: vscode.LogOutputChannel): Promise<void> {
  const isActive = (trace: State["traces"][number]) => trace.traceId === lost.active?.traceId;
  // The trace opened last becomes the active one.
  for (const trace of [...lost.traces].sort((a, b) => Number(isActive(a)) - Number(isActive(b)))) {
    try {
      const { traceId } = await openTrace(server, trace.path);
      if (lost.active && isActive(trace)) {
        await server.request(SELECT, { traceId, filter: lost.active.filter });
      }
    } catch (error) {
      void reportFailure(error, log);
    }
  }
}

export async function offerRestart(server: Server, lost: State, log: vscode.LogOutputChannel): Promise<void> {
  const hadTraces = lost.traces.length > 0;
  const remedy = hadTraces ? "Restart it to reopen your traces." : "Open a trace to start it again.";
  const message = `The Hotlens server stopped unexpectedly. ${remedy} If it stops again, the log has the cause.`;
  const choice = await vscode.window.showErrorMessage(message, ...(hadTraces ? [RESTART] : []), SHOW_LOG);
  if (choice === RESTART) {
    await restore(server, lost, log);
  } else if (choice === SHOW_LOG) {
    log.show();
    await offerRestart(server, lost, log);
  }
}
