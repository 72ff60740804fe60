/** Finds a Python for which every dependency has a wheel, since few users have a compiler. */
import * as path from "node:path";
import { SetupError } from "../failures";
import { findPrograms, IS_WINDOWS, Runner } from "./programs";

/** The oldest and the newest Python 3 with wheels. tests/packaging/test_wheels.py holds them against the index. */
const MINORS_WITH_WHEELS: Record<string, [number, number] | undefined> = {
  "linux-x64": [11, 15],
  "linux-arm64": [11, 15],
  "win32-x64": [11, 15],
  "win32-arm64": [12, 14],
  "darwin-x64": [11, 13],
  "darwin-arm64": [11, 15],
};
const OLDEST_MINOR = 11;
const OLDEST_PYTHON = `3.${OLDEST_MINOR}`;
const NAMES = ["python3", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11", "python"];
/** It is too old, and until Apple's tools are installed it opens a dialog that offers them. */
const APPLES_PYTHON = "/usr/bin/python3";

/** On Windows, `machine()` tells of the computer, which may be emulating the Python. */
const DESCRIBE = `import platform, sys, sysconfig
machine = sysconfig.get_platform() if sys.platform == "win32" else platform.machine()
build = "free-threaded" if sysconfig.get_config_var("Py_GIL_DISABLED") else platform.python_implementation()
print(" ".join(["Python", platform.python_version(), build, sys.platform, machine]))`;

interface Interpreter {
  description: string;
  version: string;
  isNewEnough: boolean;
  hasWheels: boolean;
}

async function probe(runner: Runner, program: string): Promise<Interpreter | undefined> {
  const { succeeded, output } = await runner.run(program, ["-E", "-s", "-c", DESCRIBE]);
  const [, version, major, minor, build = "", system = "", machine = ""] =
    /^Python ((\d+)\.(\d+))\S* (\S+) (\S+) (\S+)/m.exec(output) ?? [];
  if (!succeeded || version === undefined) {
    return undefined;
  }
  const processor = machine.replace(/^win-/, "").replace(/amd64|x86_64/, "x64").replace("aarch64", "arm64");
  const [oldest, newest] = MINORS_WITH_WHEELS[`${system}-${processor}`] ?? [Infinity, 0];
  const isNewEnough = major === "3" && Number(minor) >= OLDEST_MINOR;
  return {
    description: isNewEnough ? `Python ${version} (${build}, ${machine})` : `Python ${version}`,
    version,
    isNewEnough,
    hasWheels: isNewEnough && build === "CPython" && Number(minor) >= oldest && Number(minor) <= newest,
  };
}

/** The oldest and the newest that a user of this computer should install. */
export function suitableVersions(): [string, string] {
  const [oldest, newest] = MINORS_WITH_WHEELS[`${process.platform}-${process.arch}`] ?? [11, 13];
  return [`3.${oldest}`, `3.${newest}`];
}

/** Windows' installer puts only its launcher on PATH, and that lists all versions. */
async function candidates(runner: Runner): Promise<string[]> {
  const [launcher] = IS_WINDOWS ? findPrograms("py") : [];
  const listing = launcher ? (await runner.run(launcher, ["-0p"])).output : "";
  const onPath = NAMES.flatMap(findPrograms);
  return [
    ...(listing.match(/[a-z]:\\.*\.exe/gi) ?? []),
    ...onPath.filter((program) => process.platform !== "darwin" || program !== APPLES_PYTHON),
  ];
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
  let unsuitable: Interpreter | undefined;
  for (const program of await candidates(runner)) {
    const found = await probe(runner, program);
    if (found?.hasWheels) {
      return program;
    }
    unsuitable ??= found;
  }
  const seen = unsuitable ? `found only ${unsuitable.description}` : "found none on PATH";
  throw new SetupError(
    `Hotlens needs a 64-bit Python ${suitableVersions().join(" to ")} and ${seen}. ` +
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
