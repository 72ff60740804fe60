/** The commands of the palette. */
import * as vscode from "vscode";
import { reportFailure } from "../failures";
import { openTrace } from "../server/opening";
import { Server } from "../server/server";
import { traceExtensions } from "../supported";
import { plain } from "../text";
import { exportSelection } from "./exporting";

const SHOW_SIDE_BAR = "workbench.view.extension.hotlens";

export function activeTrace(server: Server): NonNullable<Server["active"]> {
  if (!server.active) {
    throw new Error("No trace is open. Run Hotlens: Open Trace first.");
  }
  return server.active;
}

export async function pickTraceFile(
  extension: vscode.Extension<unknown>,
  title = "Open Trace",
): Promise<vscode.Uri | undefined> {
  const files = await vscode.window.showOpenDialog({
    title,
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
    filters: { Traces: traceExtensions(extension), "All files": ["*"] },
  });
  return files?.[0];
}

async function open(server: Server, extension: vscode.Extension<unknown>, given: unknown): Promise<void> {
  const file = given instanceof vscode.Uri ? given : await pickTraceFile(extension);
  if (!file) {
    return;
  }
  const { name, health } = await openTrace(server, file.fsPath);
  await vscode.commands.executeCommand(SHOW_SIDE_BAR);
  if (health.matters) {
    void vscode.window.showWarningMessage(plain(`${name}: ${health.summary} ${health.remedy ?? ""}`));
  }
}

async function switchTrace(server: Server): Promise<void> {
  const { traceId } = activeTrace(server);
  const items = server.state.traces.map((trace) => ({
    label: plain(trace.name),
    description: trace.traceId === traceId ? "active" : undefined,
    detail: plain(trace.path),
    traceId: trace.traceId,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: "Choose the trace that lenses show",
  });
  if (picked) {
    await server.request("select", { traceId: picked.traceId });
  }
}

async function selectMetric(server: Server): Promise<void> {
  const { trace, filter } = activeTrace(server);
  if (trace.metrics.length === 0) {
    throw new Error(`${trace.name} has no samples, so there is no metric to select.`);
  }
  const current = filter.metric ?? trace.metrics[0]?.id;
  const items = trace.metrics.map(({ id, label, estimated }) => ({
    label: plain(label),
    description: [estimated && "estimated", id === current && "active"].filter(Boolean).join(" · "),
    metric: id,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: "Choose the metric that lenses show",
  });
  if (picked) {
    await server.request("select", { traceId: trace.traceId, filter: { ...filter, metric: picked.metric } });
  }
}

async function selectProcess(server: Server): Promise<void> {
  const { trace, filter } = activeTrace(server);
  const choices = [
    { label: "All processes", facts: ["without Idle"], pid: null },
    ...trace.processes
      .filter(({ pid }) => pid !== null)
      .map(({ pid, name, samples, gcs }) => ({
        label: plain(`${name ?? "process"} (${String(pid)})`),
        facts: [`samples: ${samples.toLocaleString()}`, ...(gcs ? [`GCs: ${gcs.toLocaleString()}`] : [])],
        pid,
      })),
  ];
  const items = choices.map(({ label, facts, pid }) => ({
    label,
    description: [...facts, ...(pid === (filter.process ?? null) ? ["active"] : [])].join(" · "),
    pid,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: "Choose the process that lenses show",
  });
  if (picked) {
    await server.request("select", { traceId: trace.traceId, filter: { ...filter, process: picked.pid } });
  }
}

async function runOnServer(server: Server, command: string, argument?: object): Promise<void> {
  activeTrace(server);
  await server.command(command, argument);
}

async function whyNoLens(server: Server): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    throw new Error("Put the cursor in a method first.");
  }
  if (!vscode.workspace.getConfiguration("editor", editor.document).get("codeLens")) {
    throw new Error("Code lenses are turned off. Turn on the setting editor.codeLens.");
  }
  const { line, character } = editor.selection.active;
  await runOnServer(server, "whyNoLens", {
    uri: editor.document.uri.toString(),
    position: { line, character },
  });
}

export function registerCommands(
  server: Server,
  extension: vscode.Extension<unknown>,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  return registerAll(log, {
    "hotlens.openTrace": (file) => open(server, extension, file),
    "hotlens.closeTrace": async () => server.request("close", { traceId: activeTrace(server).traceId }),
    "hotlens.reloadTrace": () => runOnServer(server, "reload"),
    "hotlens.switchTrace": () => switchTrace(server),
    "hotlens.selectMetric": () => selectMetric(server),
    "hotlens.selectProcess": () => selectProcess(server),
    "hotlens.showHotStacks": () => runOnServer(server, "showHotStacks"),
    "hotlens.exportSelection": async () => exportSelection(server, activeTrace(server).trace.path),
    "hotlens.whyNoLens": () => whyNoLens(server),
  });
}

/** A command that fails shows why. */
export function registerAll(
  log: vscode.LogOutputChannel,
  commands: Record<string, (argument: unknown) => Promise<unknown>>,
): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([id, run]) =>
      vscode.commands.registerCommand(id, async (argument: unknown) => {
        await run(argument).catch((error: unknown) => void reportFailure(error, log));
      }),
    ),
  );
}
