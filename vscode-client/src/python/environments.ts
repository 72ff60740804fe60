/**
 * The folders that hold our Python environments.
 *
 * Every install gets a folder of its own and writes a marker last. Two windows therefore never write to the
 * same place, an interrupted install is never used, and there is no lock that could go stale.
 */
import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { IS_WINDOWS } from "./programs";

const READY_MARKER = "hotlens-ready";
const DAY_MS = 24 * 60 * 60 * 1000;
const KEEP_UNFINISHED_MS = DAY_MS;
// Another window may still run an older version of the extension.
const KEEP_UNUSED_MS = 30 * DAY_MS;

/** On Windows, `storage` is under AppData, where the Store's Python writes to a hidden copy instead. */
export function environmentsRoot(storage: string): string {
  return path.join(IS_WINDOWS ? path.join(os.homedir(), ".hotlens") : storage, "envs");
}

export function pythonOf(environment: string): string {
  return IS_WINDOWS
    ? path.join(environment, "Scripts", "python.exe")
    : path.join(environment, "bin", "python");
}

async function ageMs(file: string): Promise<number | undefined> {
  const status = await fs.stat(file).catch(() => undefined);
  return status && Date.now() - status.mtimeMs;
}

export class Environments {
  private readonly prefix: string;

  constructor(
    private readonly root: string,
    key: string,
  ) {
    this.prefix = path.join(root, `${key}-`);
  }

  async listReady(): Promise<string[]> {
    const ready = [];
    for (const folder of await this.list()) {
      if (folder.startsWith(this.prefix) && (await ageMs(path.join(folder, READY_MARKER))) !== undefined) {
        ready.push(folder);
      }
    }
    return ready;
  }

  async createFolder(): Promise<string> {
    await fs.mkdir(this.root, { recursive: true });
    return fs.mkdtemp(this.prefix);
  }

  /** The marker's time is that of the last use. */
  markReady(folder: string): Promise<void> {
    return fs.writeFile(path.join(folder, READY_MARKER), new Date().toISOString());
  }

  /** Best effort: Windows refuses while a file is in use, and a later clean-up gets it. */
  async remove(folder: string): Promise<void> {
    await fs.rm(path.join(folder, READY_MARKER), { force: true }).catch(() => undefined);
    await fs.rm(folder, { recursive: true, force: true }).catch(() => undefined);
  }

  async removeAbandoned(): Promise<void> {
    for (const folder of await this.list()) {
      const unusedMs = await ageMs(path.join(folder, READY_MARKER));
      const abandoned =
        unusedMs === undefined
          ? ((await ageMs(folder)) ?? 0) > KEEP_UNFINISHED_MS
          : unusedMs > KEEP_UNUSED_MS;
      if (abandoned) {
        await this.remove(folder);
      }
    }
  }

  private async list(): Promise<string[]> {
    const names = await fs.readdir(this.root).catch(() => []);
    return names.sort().map((name) => path.join(this.root, name));
  }
}
