/** Fills an empty folder with an environment that runs the server, and explains what goes wrong. */
import { SetupError } from "../failures";
import { pythonOf } from "./environments";
import { suitableVersions } from "./interpreters";
import { Runner } from "./programs";

interface Step {
  progress: string;
  action: string;
}

const CREATE: Step = { progress: "creating a Python environment", action: "create its Python environment" };
const INSTALL: Step = { progress: "installing packages", action: "install its packages" };

const CAUSES: [RegExp, string][] = [
  [/No space left|not enough space/i, "The disk is full. Free about 500 MB and open the trace again."],
  [
    /used by another process|WinError 32|os error 32/i,
    "Another program, such as a virus scanner, has locked a file. Wait a minute and open the trace again.",
  ],
  [
    /ensurepip|No module named '?(venv|pip)/i,
    "This Python lacks venv or ensurepip. Install them (on Debian and Ubuntu: apt install python3-venv) " +
      "or install uv, then open the trace again.",
  ],
  [
    /certificate/i,
    "The package index's certificate is not trusted. " +
      "Set PIP_CERT or SSL_CERT_FILE to your organisation's certificates and restart VS Code.",
  ],
  [
    /ConnectionError|ProxyError|ConnectTimeout|timed out|Failed to (fetch|download|establish)|connection broken/i,
    "The Python package index cannot be reached. Check your network or proxy and open the trace again, " +
      "or set hotlens.pythonPath to a Python that has Hotlens installed.",
  ],
  [
    /No matching distribution|No solution found|Failed (to build|building)/i,
    "The package index has no build of a dependency for this Python. " +
      "Set hotlens.pythonPath to another version of Python, or check the index that pip is set to use.",
  ],
];
const UNKNOWN_CAUSE = "The log has the cause. To try another Python, set hotlens.pythonPath.";
const ONLY_WHEELS = ["--only-binary", ":all:"];

export class Installer {
  constructor(
    private readonly runner: Runner,
    private readonly wheel: string,
    private readonly report: (message: string) => void,
  ) {}

  /** Without a `python`, uv takes one of its own: of the system's it might pick one that lacks wheels. */
  async withUv(uv: string, folder: string, python: string | undefined): Promise<void> {
    const [oldest, newest] = suitableVersions();
    const choice = python ? [python] : [`>=${oldest},<=${newest}.99`, "--python-preference", "only-managed"];
    await this.step(CREATE, uv, ["venv", "--no-project", "--python", ...choice, folder]);
    await this.step(INSTALL, uv, ["pip", "install", ...ONLY_WHEELS, "--python", pythonOf(folder), this.wheel]);
  }

  async withPip(python: string, folder: string): Promise<void> {
    await this.step(CREATE, python, ["-I", "-m", "venv", folder]);
    // Compiling every module of numba and numpy ahead would double the wait.
    const options = [
      "--no-input",
      "--no-compile",
      ...ONLY_WHEELS,
      "--retries",
      "2",
      "--disable-pip-version-check",
    ];
    await this.step(INSTALL, pythonOf(folder), ["-I", "-m", "pip", "install", ...options, this.wheel]);
  }

  private async step({ progress, action }: Step, program: string, args: string[]): Promise<void> {
    this.report(`${progress}…`);
    const { succeeded, output } = await this.runner.run(program, args);
    if (!succeeded) {
      const cause = CAUSES.find(([symptom]) => symptom.test(output))?.[1] ?? UNKNOWN_CAUSE;
      throw new SetupError(`Hotlens could not ${action}. ${cause}`);
    }
  }
}
