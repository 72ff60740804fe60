/** The Python that a platform's extension carries. tools/package makes it. */
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { SetupError } from "../failures";
import { Runner } from "./programs";

interface Contents {
  target: string;
  executable: string;
  sizes: Record<string, number>;
  /** The hashes of the compiled readers. There are none if they could not be compiled ahead. */
  readers: Record<string, string>;
}

export interface Bundle {
  python: string;
  hasReaders: boolean;
}

const LOCKED = new Set(["EACCES", "EBUSY", "EPERM"]);

function damaged(file: string): SetupError {
  return new SetupError(
    `The Hotlens extension is damaged: ${file} is missing or has changed. ` +
      "Check that the disk has 500 MB free, then uninstall the extension and install it again. " +
      "If it happens again, see whether a virus scanner removes the file.",
  );
}

async function reading<T>(file: string, read: (file: string) => Promise<T>): Promise<T> {
  try {
    return await read(file);
  } catch (error) {
    if (!LOCKED.has((error as NodeJS.ErrnoException).code ?? "")) {
      throw damaged(file);
    }
    throw new SetupError(
      `Hotlens cannot read its own file ${file}. Close the program that locks it, or wait for the virus ` +
        "scanner, and try again. If that does not help, install the extension again.",
    );
  }
}

async function checkFile(file: string, size: number, hash: string | undefined): Promise<void> {
  const isSound = await reading(file, async () =>
    hash === undefined
      ? (await fs.stat(file)).size === size
      : createHash("sha256").update(await fs.readFile(file)).digest("hex") === hash,
  );
  if (!isSound) {
    throw damaged(file);
  }
}

/** Undefined for the small extension, which has no such folder. */
export async function checkedBundle(runner: Runner, folder: string): Promise<Bundle | undefined> {
  if (!(await fs.stat(folder).catch(() => undefined))) {
    return undefined;
  }
  const { target, executable, sizes, readers } = await reading(
    path.join(folder, "contents.json"),
    async (file) => JSON.parse(await fs.readFile(file, "utf8")) as Contents,
  );
  await Promise.all(
    Object.entries(sizes).map(([name, size]) => checkFile(path.join(folder, name), size, readers[name])),
  );
  const python = path.join(folder, executable);
  // Some ways of unzipping lose a file's mode.
  await fs.access(python, fs.constants.X_OK).catch(() => fs.chmod(python, 0o755).catch(() => undefined));
  if (!(await runner.run(python, ["-I", "-c", "import hotlens_lsp"])).succeeded) {
    throw new SetupError(
      `The Python that Hotlens carries, for ${target}, does not run here. The log has the cause. ` +
        "Install the extension for this platform again, or set hotlens.pythonPath to a Python of your own.",
    );
  }
  return { python, hasReaders: Object.keys(readers).length > 0 };
}
