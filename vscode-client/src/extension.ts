import * as vscode from "vscode";
import { reportFailure } from "./failures";
import { offerRestart } from "./server/recovery";
import { Server } from "./server/server";
import { registerCommands } from "./ui/commands";
import { createLineHeat } from "./ui/lineHeat";
import { showNeighbours } from "./ui/neighbours";
import { registerRecordingCommands } from "./ui/recording";
import { createSideBar } from "./ui/sideBar";
import { createStatusBar } from "./ui/statusBar";
import { registerViewCommands } from "./view/commands";
import { TraceEditor } from "./view/traceEditor";

let activeServer: Server | undefined;

/** Only registers things. Python starts when the first trace is opened. */
export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Hotlens", { log: true });
  const server = (activeServer = new Server(context, log));
  const editor = new TraceEditor(server, context.extensionUri, log);
  const report = (error: unknown) => reportFailure(error, log);
  context.subscriptions.push(
    log,
    registerCommands(server, context.extension, log),
    registerRecordingCommands(server, context, log),
    createSideBar(server),
    createStatusBar(server),
    createLineHeat(server, log),
    editor.register(),
    registerViewCommands(server, editor, context.extension, log),
    server.onDidChange(({ active }) =>
      vscode.commands.executeCommand("setContext", "hotlens.hasTrace", !!active),
    ),
    server.onDidClickLens((target) => showNeighbours(server, target).catch(report)),
    server.onDidCrash((lost) => offerRestart(server, lost, log)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("hotlens")) {
        await server.sendSettings().catch(report);
      }
    }),
  );
}

export async function deactivate(): Promise<void> {
  await activeServer?.stop();
}
