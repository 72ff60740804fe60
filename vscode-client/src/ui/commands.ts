/** The commands of the palette. */
import * as vscode from "vscode";
import { reportFailure } from "../failures";
import { SAMPLE_TRACE } from "../sample";
import { choosingRequests } from "../server/choosing";
import { openTrace } from "../server/opening";
import { Params } from "../server/protocol";
import { Server } from "../server/server";
import { traceExtensions } from "../supported";
import { plain } from "../text";
import { exportSelection } from "./exporting";
import { jumpArguments } from "./locations";

export type Commands = Record<string, (argument: unknown) => Promise<unknown>>;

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

async function openSample(server: Server): Promise<void> {
  const { traceId } = await openTrace(server, SAMPLE_TRACE);
  await vscode.commands.executeCommand(SHOW_SIDE_BAR);
  const { findings } = await server.request("report", { traceId });
  const location = findings.find((finding) => finding.location)?.location;
  if (location) {
    const [file, options] = jumpArguments(location);
    // A preview would take the place of the walkthrough's tab.
    await vscode.window.showTextDocument(file, { ...options, preview: false });
  }
}

export async function offerChanges(
  server: Server,
  placeHolder: string,
  items: (vscode.QuickPickItem & { change: Params<"select"> })[],
): Promise<void> {
  // As the palette closes, the trace view takes the focus back a moment later, which would close this.
  const picked = await vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true });
  if (picked) {
    await server.request("select", picked.change);
  }
}

async function switchTrace(server: Server): Promise<void> {
  const { traceId } = activeTrace(server);
  const items = server.state.traces.map((trace) => ({
    label: plain(trace.name),
    description: trace.traceId === traceId ? "active" : undefined,
    detail: plain(trace.path),
    change: { traceId: trace.traceId },
  }));
  await offerChanges(server, "Choose the trace that lenses show", items);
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
    change: { traceId: trace.traceId, filter: { ...filter, metric: id } },
  }));
  await offerChanges(server, "Choose the metric that lenses show", items);
}

async function selectProcess(server: Server): Promise<void> {
  const { trace, filter } = activeTrace(server);
  const item = (process: number | null, label: string, facts: string[]) => ({
    label: plain(label),
    description: [...facts, ...(process === (filter.process ?? null) ? ["active"] : [])].join(" · "),
    change: { traceId: trace.traceId, filter: { ...filter, process, thread: null, request: null } },
  });
  const items = [item(null, "All processes", ["without Idle"])];
  for (const { pid, name, samples, gcs } of trace.processes.filter(({ pid }) => pid !== null)) {
    const facts = [`samples: ${samples.toLocaleString()}`, ...(gcs ? [`GCs: ${gcs.toLocaleString()}`] : [])];
    items.push(item(pid, `${name ?? "process"} (${String(pid)})`, facts));
  }
  await offerChanges(server, "Choose the process that lenses show", items);
}

async function selectRoute(server: Server): Promise<void> {
  const { trace, filter } = activeTrace(server);
  const { traceId } = trace;
  const params = { traceId, filter: { process: filter.process }, limit: 0 };
  const { routes, summary, remedy } = await server.request("requests", params);
  if (routes.length === 0) {
    throw new Error(`${summary} ${remedy ?? ""}`);
  }
  const item = (route: string | null, facts: string[]) => ({
    label: plain(route ?? "All routes"),
    description: [...facts, ...(route === (filter.route ?? null) ? ["active"] : [])].join(" · "),
    change: { traceId, filter: { ...filter, ...choosingRequests(trace, filter, route, null) } },
  });
  const items = routes.map(({ route, count }) => item(route, [`requests: ${count.toLocaleString()}`]));
  await offerChanges(server, "Choose the route that lenses show", [item(null, []), ...items]);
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

export function traceCommands(server: Server, extension: vscode.Extension<unknown>): Commands {
  return {
    "hotlens.openTrace": (file) => open(server, extension, file),
    "hotlens.openSample": () => openSample(server),
    "hotlens.closeTrace": async () => server.request("close", { traceId: activeTrace(server).traceId }),
    "hotlens.reloadTrace": () => runOnServer(server, "reload"),
    "hotlens.switchTrace": () => switchTrace(server),
    "hotlens.selectMetric": () => selectMetric(server),
    "hotlens.selectProcess": () => selectProcess(server),
    "hotlens.selectRoute": () => selectRoute(server),
    "hotlens.showHotStacks": () => runOnServer(server, "showHotStacks"),
    "hotlens.exportSelection": async () => exportSelection(server, activeTrace(server).trace.path),
    "hotlens.whyNoLens": () => whyNoLens(server),
  };
}

/** A command that fails shows why. */
export function registerAll(log: vscode.LogOutputChannel, commands: Commands): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([id, run]) =>
      vscode.commands.registerCommand(id, async (argument: unknown) => {
        await run(argument).catch((error: unknown) => void reportFailure(error, log));
      }),
    ),
  );
}
