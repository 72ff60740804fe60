/** The commands that come before there is a trace. */
import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { IS_WINDOWS } from "../python/programs";
import { Server } from "../server/server";
import { plain } from "../text";
import { Commands } from "./commands";

const LAST_COMMAND = "recordedCommand";
/** Needs the system's own tracing, and so an administrator. */
const UNRECORDABLE_GOAL = "io";
const LENGTHS = [
  { label: "10 seconds", options: ["--duration", "10"] },
  { label: "1 minute", options: ["--duration", "60"] },
  { label: "Until Ctrl+C in the terminal", options: [] },
];

async function start(server: Server): Promise<void> {
  const options = { location: vscode.ProgressLocation.Notification, title: "Hotlens", cancellable: true };
  await vscode.window.withProgress(options, (progress, cancellation) =>
    server.start((message) => progress.report({ message }), cancellation),
  );
}

async function pickGoal(server: Server, except?: string): Promise<string | undefined> {
  await start(server);
  const { goals } = await server.request("recipe", {});
  const items = goals.filter(({ id }) => id !== except).map(({ id, title }) => ({ label: title, description: id, id }));
  const options = { placeHolder: "What should the trace answer?", matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.id;
}

async function showRecipe(server: Server): Promise<void> {
  const goal = await pickGoal(server);
  if (!goal) {
    return;
  }
  const { recipes } = await server.request("recipe", { goal });
  const picked = await vscode.window.showQuickPick(
    recipes.map(({ tool, title, needs }) => ({ label: title, description: needs, tool })),
    { placeHolder: "Which tool will record it?" },
  );
  if (!picked) {
    return;
  }
  const names = await vscode.window.showInputBox({
    prompt: "Your own EventSources to record, if any",
    placeHolder: "MyCompany-Orders, MyCompany-Billing",
  });
  if (names !== undefined) {
    const wish = { goal, tool: picked.tool, providers: names.split(/[\s,;]+/).filter(Boolean) };
    await server.command("showRecipe", wish);
  }
}

/** In a terminal, which takes the program's input and Ctrl+C, and keeps its output afterwards. */
async function runToItsEnd(folder: vscode.WorkspaceFolder, program: string, args: string[]): Promise<void> {
  const execution = new vscode.ProcessExecution(program, args, { cwd: folder.uri.fsPath });
  const task = new vscode.Task({ type: "process" }, folder, "Record", "Hotlens", execution, []);
  task.presentationOptions = { echo: false, focus: true, clear: true };
  let listener: vscode.Disposable | undefined;
  const ended = new Promise<void>((resolve) => {
    listener = vscode.tasks.onDidEndTask((event) => {
      if (isRecording(event.execution)) {
        resolve();
      }
    });
  });
  try {
    await vscode.tasks.executeTask(task);
    await ended;
  } finally {
    listener?.dispose();
  }
}

function isRecording({ task }: vscode.TaskExecution): boolean {
  return task.source === "Hotlens" && task.name === "Record";
}

async function pickFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  if (!vscode.workspace.isTrusted) {
    throw new Error("Recording runs a program in this workspace, so trust the workspace first.");
  }
  if (vscode.tasks.taskExecutions.some(isRecording)) {
    throw new Error("A recording is running. Press Ctrl+C in its terminal to end it.");
  }
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    throw new Error("Open the folder of the program to record first.");
  }
  return folders.length > 1 ? vscode.window.showWorkspaceFolderPick() : folders[0];
}

/** `subject` ends the command line of `hotlens record`. */
async function record(server: Server, folder: vscode.WorkspaceFolder, goal: string, subject: string[]): Promise<void> {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  const stamp = local.toISOString().replace(/[-:]|\.\d+Z/g, "").replace("T", "-");
  const output = path.join(folder.uri.fsPath, `hotlens-${stamp}`);
  const options = ["--goal", goal, "--output", output];
  await runToItsEnd(folder, server.python, ["-I", "-m", "hotlens", "record", ...options, ...subject]);
  const listing = path.join(output, "recording.json");
  await fs.access(listing).catch(() => {
    throw new Error("Nothing was recorded. The terminal says why.");
  });
  await vscode.commands.executeCommand("hotlens.openTrace", vscode.Uri.file(listing));
}

async function recordAndOpen(server: Server, context: vscode.ExtensionContext): Promise<void> {
  const folder = await pickFolder();
  const command =
    folder &&
    (await vscode.window.showInputBox({
      prompt: "The command that runs your .NET or Node program",
      placeHolder: "dotnet run -c Release, or npm start",
      value: context.workspaceState.get<string>(LAST_COMMAND),
    }));
  const goal = command?.trim() && (await pickGoal(server, UNRECORDABLE_GOAL));
  if (!folder || !command || !goal) {
    return;
  }
  await context.workspaceState.update(LAST_COMMAND, command);
  // The space is for the terminal, which would not quote an argument that starts and ends with a quote.
  const shell = IS_WINDOWS ? [process.env.ComSpec ?? "cmd.exe", "/d", "/c", ` ${command}`] : ["/bin/sh", "-c", command];
  await record(server, folder, goal, ["--", ...shell]);
}

async function pickProcess(server: Server): Promise<number | undefined> {
  await start(server);
  const { processes } = await server.request("runningProcesses", {});
  if (processes.length === 0) {
    throw new Error("No .NET or Node program of yours runs. Start one, or run Hotlens: Record and Open.");
  }
  const items = processes.map(({ pid, command }) => ({
    label: plain(command),
    description: `process ${String(pid)}`,
    pid,
  }));
  const placeHolder = "Which program should be recorded? It keeps running afterwards.";
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.pid;
}

async function attachAndRecord(server: Server): Promise<void> {
  const folder = await pickFolder();
  const pid = folder && (await pickProcess(server));
  const goal = pid && (await pickGoal(server, UNRECORDABLE_GOAL));
  const length = goal && (await vscode.window.showQuickPick(LENGTHS, { placeHolder: "For how long?" }));
  if (folder && pid && goal && length) {
    await record(server, folder, goal, ["--pid", String(pid), ...length.options]);
  }
}

export function recordingCommands(server: Server, context: vscode.ExtensionContext): Commands {
  return {
    "hotlens.showRecipe": () => showRecipe(server),
    "hotlens.recordAndOpen": () => recordAndOpen(server, context),
    "hotlens.attachAndRecord": () => attachAndRecord(server),
  };
}
