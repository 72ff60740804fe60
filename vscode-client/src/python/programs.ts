/** Finds and runs programs in a way that the files of a workspace cannot influence. */
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as readline from "node:readline";
import * as vscode from "vscode";

export const IS_WINDOWS = process.platform === "win32";

export interface Outcome {
  succeeded: boolean;
  output: string;
}

function contains(outer: string, folder: string): boolean {
  const relative = path.relative(outer, folder);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** The home folder is nobody's project, and a user's own Python or uv lies in it. */
function isInWorkspace(folder: string): boolean {
  return (vscode.workspace.workspaceFolders ?? []).some(
    ({ uri }) => contains(uri.fsPath, folder) && !contains(uri.fsPath, os.homedir()),
  );
}

function searchFolders(): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return folders.filter((folder) => path.isAbsolute(folder) && !isInWorkspace(folder));
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Every match on PATH, in order: the first `python3` is often too old where a later one is not. */
export function findPrograms(name: string): string[] {
  const file = IS_WINDOWS ? `${name}.exe` : name;
  return searchFolders()
    .map((folder) => path.join(folder, file))
    .filter(isExecutable);
}

const WITHHELD_VARIABLES = /^(PATH|PYTHON.*|VIRTUAL_ENV|CONDA_PREFIX)$/i;

export function childEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !WITHHELD_VARIABLES.test(name));
  return { ...Object.fromEntries(kept), PATH: searchFolders().join(path.delimiter), PYTHONSAFEPATH: "1" };
}

export class Runner {
  constructor(
    private readonly folder: string,
    private readonly log: vscode.LogOutputChannel,
    private readonly cancellation: vscode.CancellationToken,
  ) {}

  /** Rejects only when cancelled: a program that cannot start is an unsuccessful outcome. */
  async run(program: string, args: string[]): Promise<Outcome> {
    this.throwIfCancelled();
    this.log.info(`> ${program} ${args.join(" ")}`);
    const lines: string[] = [];
    const record = (line: string): void => {
      lines.push(line);
      this.log.info(line);
    };
    let stopOnCancel: vscode.Disposable | undefined;
    const succeeded = await new Promise<boolean>((resolve, reject) => {
      const child = spawn(program, args, {
        cwd: this.folder,
        env: childEnvironment(),
        stdio: ["ignore", "pipe", "pipe"],
        windowsHide: true,
      });
      stopOnCancel = this.cancellation.onCancellationRequested(() => child.kill());
      for (const stream of [child.stdout, child.stderr]) {
        readline.createInterface(stream).on("line", record);
      }
      child.on("error", reject).on("close", (status) => resolve(status === 0));
    }).catch((error: unknown) => {
      record(String(error));
      return false;
    });
    stopOnCancel?.dispose();
    this.throwIfCancelled();
    return { succeeded, output: lines.join("\n") };
  }

  private throwIfCancelled(): void {
    if (this.cancellation.isCancellationRequested) {
      throw new vscode.CancellationError();
    }
  }
}
