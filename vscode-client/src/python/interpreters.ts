/** Finds a Python that is new enough. */
import * as path from "node:path";
import { SetupError } from "../failures";
import { findPrograms, IS_WINDOWS, Runner } from "./programs";

const OLDEST_MINOR = 11;
export const OLDEST_PYTHON = `3.${OLDEST_MINOR}`;
const NAMES = IS_WINDOWS
  ? ["py", "python", "python3"]
  : ["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python"];

interface Interpreter {
  version: string;
  isNewEnough: boolean;
}

async function probe(runner: Runner, program: string): Promise<Interpreter | undefined> {
  const { succeeded, output } = await runner.run(program, ["--version"]);
  const [, version, major, minor] = /^Python ((\d+)\.(\d+))/m.exec(output) ?? [];
  if (!succeeded || version === undefined) {
    return undefined;
  }
  return { version, isNewEnough: major === "3" && Number(minor) >= OLDEST_MINOR };
}

export async function checkConfiguredPython(runner: Runner, program: string): Promise<void> {
  const remedy = `Set it to the absolute path of Python ${OLDEST_PYTHON} or later, or clear it.`;
  const found = path.isAbsolute(program) ? await probe(runner, program) : undefined;
  if (!found) {
    throw new SetupError(`The setting hotlens.pythonPath (${program}) is not a Python that runs. ${remedy}`);
  }
  if (!found.isNewEnough) {
    throw new SetupError(
      `The setting hotlens.pythonPath names Python ${found.version}, which is too old. ${remedy}`,
    );
  }
}

export async function findPython(runner: Runner): Promise<string> {
  let tooOld: Interpreter | undefined;
  for (const program of NAMES.flatMap(findPrograms)) {
    const found = await probe(runner, program);
    if (found?.isNewEnough) {
      return program;
    }
    tooOld ??= found;
  }
  const seen = tooOld ? `found only Python ${tooOld.version}` : "found none on PATH";
  throw new SetupError(
    `Hotlens needs Python ${OLDEST_PYTHON} or later and ${seen}. ` +
      "Install Python or uv and restart VS Code, or set hotlens.pythonPath.",
  );
}

/** Also tells whether an environment still works: upgrading the Python behind it can break it. */
export async function hasHotlens(runner: Runner, python: string, version: string): Promise<boolean> {
  const script =
    "import sys, importlib.metadata as m; print(*(d.version for d in m.distributions(name='hotlens')))";
  const { succeeded, output } = await runner.run(python, ["-I", "-c", script]);
  return succeeded && output.split(/\s+/).includes(version);
}
