import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { onTestFinished } from "vitest";

/** An empty folder that is removed after the test. */
export function scratchFolder(): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hotlens-test-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}
