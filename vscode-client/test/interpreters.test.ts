import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { expect, test, vi } from "vitest";
import { SetupError } from "../src/failures";
import { checkConfiguredPython, findPython, hasHotlens } from "../src/python/interpreters";
import { childEnvironment, IS_WINDOWS, Runner } from "../src/python/programs";
import { scratchFolder } from "./scratch";
import { workspace } from "./vscode";

/** In place of running a file, gives its text as the output. An empty one fails. */
const runner = {
  run: (program: string) => {
    const output = fs.readFileSync(program, "utf8");
    return Promise.resolve({ succeeded: output !== "", output });
  },
} as unknown as Runner;

function pythonSaying(output: string): string {
  const program = path.join(scratchFolder(), IS_WINDOWS ? "python3.exe" : "python3");
  fs.writeFileSync(program, output, { mode: 0o755 });
  return program;
}

function pythonOf(version: string, build = "CPython linux x86_64"): string {
  return pythonSaying(`Python ${version} ${build}`);
}

function putOnPath(...programs: string[]): void {
  vi.stubEnv("PATH", programs.map((program) => path.dirname(program)).join(path.delimiter));
}

test("the first Python on PATH that runs and has wheels is chosen", async () => {
  const lacking = [
    pythonSaying(""),
    pythonOf("2.17.0"),
    pythonOf("3.9.2"),
    pythonOf("3.99.0"),
    pythonOf("3.14.1", "CPython darwin x86_64"),
    pythonOf("3.11.9", "CPython win32 win-arm64"),
    pythonOf("3.12.0", "CPython win32 win32"),
    pythonOf("3.14.1", "free-threaded linux x86_64"),
    pythonOf("3.11.0", "PyPy linux x86_64"),
  ];
  for (const build of ["darwin x86_64", "darwin arm64", "win32 win-amd64", "win32 win-arm64", "linux aarch64"]) {
    const suitable = pythonOf("3.13.2", `CPython ${build}`);
    putOnPath(...lacking, suitable, pythonOf("3.11.0"));
    expect(await findPython(runner)).toBe(suitable);
  }
});

test("without one, the message says what was found", async () => {
  putOnPath(pythonSaying(""), pythonOf("3.10.4"));
  await expect(findPython(runner)).rejects.toThrow("and found only Python 3.10.");
  putOnPath(pythonOf("3.12.0", "CPython win32 win32"));
  await expect(findPython(runner)).rejects.toThrow(/64-bit .* found only Python 3.12 \(CPython, win32\)/);
  putOnPath();
  await expect(findPython(runner)).rejects.toThrow("found none on PATH");
});

test("a workspace supplies no Python, by its own folders or by relative ones", async () => {
  const [inside, relative, outside] = [
    pythonOf("3.12.0"),
    pythonOf("3.12.0"),
    pythonOf("3.12.0"),
  ];
  workspace.workspaceFolders = [{ uri: { fsPath: path.dirname(inside) } }];
  putOnPath(inside, path.relative(".", relative), outside);
  expect(await findPython(runner)).toBe(outside);
  expect(childEnvironment().PATH).toBe(path.dirname(outside));
});

test("with the home folder as the workspace, the user's own programs are found", () => {
  const programs = path.join(os.homedir(), ".local", "bin");
  workspace.workspaceFolders = [{ uri: { fsPath: os.homedir() } }];
  vi.stubEnv("PATH", programs);
  expect(childEnvironment().PATH).toBe(programs);
});

test("children get the proxy, but not the variables that choose Python's modules", () => {
  vi.stubEnv("PYTHONPATH", "/project").stubEnv("VIRTUAL_ENV", "/project").stubEnv("HTTPS_PROXY", "proxy");
  const { PYTHONPATH, VIRTUAL_ENV, HTTPS_PROXY, PYTHONSAFEPATH } = childEnvironment();
  expect([PYTHONPATH, VIRTUAL_ENV, HTTPS_PROXY, PYTHONSAFEPATH]).toEqual([
    undefined,
    undefined,
    "proxy",
    "1",
  ]);
});

test("the configured Python must be absolute, run and be new enough", async () => {
  const check = (program: string) => checkConfiguredPython(runner, program);
  const sound = pythonSaying("A warning\nPython 3.13.0rc1 CPython linux x86_64");
  await expect(check(sound)).resolves.toBeUndefined();
  await expect(check(path.relative(".", sound))).rejects.toThrow(SetupError);
  await expect(check(pythonSaying("bash 5.2"))).rejects.toThrow("is not a Python that runs");
  await expect(check(pythonOf("3.10.4"))).rejects.toThrow("Python 3.10, which is too old");
});

test("only the very version of hotlens will do", async () => {
  const has = (installed: string) => hasHotlens(runner, pythonSaying(installed), "0.1.1");
  expect(await Promise.all(["0.1.1\n", "0.1.10", "\n", ""].map(has))).toEqual([true, false, false, false]);
});
