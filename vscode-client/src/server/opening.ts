/** Opens traces with progress that can be cancelled. */
import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import { WorkDoneProgress } from "vscode-languageclient/node";
import { isSample, SAMPLE_FOLDER } from "../sample";
import { plain } from "../text";
import { OpenedTrace } from "./protocol";
import { Server } from "./server";

async function offerOtherProcesses(message: string): Promise<void> {
  if (await vscode.window.showInformationMessage(plain(message), "Select Process")) {
    await vscode.commands.executeCommand("hotlens.selectProcess");
  }
}

/** Of a trace that `isKnown`, the user has already been told which process was chosen. */
export async function openTrace(server: Server, file: string, { isKnown = false } = {}): Promise<OpenedTrace> {
  const title = plain(`Opening ${path.basename(file)}`);
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const client = await server.start((message) => progress.report({ message }), cancellation);
    if (cancellation.isCancellationRequested) {
      throw new vscode.CancellationError();
    }
    const workDoneToken = randomUUID();
    let shownPercentage = 0;
    const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, (update) => {
      if (update.kind !== "end") {
        const increment = Math.max(0, (update.percentage ?? 0) - shownPercentage);
        shownPercentage += increment;
        progress.report({ message: plain(update.message ?? "reading…"), increment });
      }
    });
    try {
      const params = { path: file, preselect: true, workspace: isSample(file) ? SAMPLE_FOLDER : null, workDoneToken };
      const trace = await server.request("open", params, cancellation);
      if (trace.preselected && !isKnown) {
        void offerOtherProcesses(trace.preselected.message);
      }
      return trace;
    } finally {
      listener.dispose();
    }
  });
}

/** Opening resets a trace's filter. This puts it back, unless the file has changed. */
export async function openKeepingSelection(server: Server, file: string): Promise<OpenedTrace> {
  const known = server.traceAt(file);
  const earlier = known && server.selectionOf(known.traceId);
  const trace = await openTrace(server, file, { isKnown: known !== undefined });
  if (earlier?.traceId === trace.traceId) {
    await server.request("select", { traceId: trace.traceId, filter: earlier.filter });
  }
  return trace;
}
