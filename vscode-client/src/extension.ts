import * as vscode from "vscode";
import { reportFailure } from "./failures";
import { OpenTraces } from "./server/openTraces";
import { offerRestart } from "./server/recovery";
import { Server } from "./server/server";
import { registerAll, traceCommands } from "./ui/commands";
import { hotLineCommands } from "./ui/hotLines";
import { createLineHeat } from "./ui/lineHeat";
import { showNeighbours } from "./ui/neighbours";
import { recordingCommands } from "./ui/recording";
import { createSideBar } from "./ui/sideBar";
import { createStatusBar } from "./ui/statusBar";
import { viewCommands } from "./view/commands";
import { TraceEditor } from "./view/traceEditor";

let activeServer: Server | undefined;

/** Python starts only when a trace is opened, or was open in the last life of this window. */
export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Hotlens", { log: true });
  const server = (activeServer = new Server(context, log));
  const traces = new OpenTraces(server, context.workspaceState, log);
  const editor = new TraceEditor(server, traces, context.extensionUri, log);
  const report = (error: unknown) => reportFailure(error, log);
  context.subscriptions.push(
    log,
    registerAll(log, traceCommands(server, context.extension)),
    registerAll(log, recordingCommands(server, context)),
    registerAll(log, hotLineCommands(server)),
    createSideBar(server),
    createStatusBar(server),
    createLineHeat(server, log),
    editor.register(),
    registerAll(log, viewCommands(server, editor, context.extension)),
    server.onDidChange(({ active }) =>
      vscode.commands.executeCommand("setContext", "hotlens.hasTrace", !!active),
    ),
    server.onDidClickLens((target) => showNeighbours(server, target).catch(report)),
    server.onDidCrash(() => offerRestart(traces, log)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("hotlens")) {
        await server.sendSettings().catch(report);
      }
    }),
  );
  if (traces.saved.length) {
    void traces.restore();
  }
}

export async function deactivate(): Promise<void> {
  await activeServer?.stop();
}
