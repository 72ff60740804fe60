/** The sample that comes with the extension. It is only ever read, and has its own source. */
import * as path from "node:path";

export const SAMPLE_FOLDER = path.join(__dirname, "sample");
export const SAMPLE_TRACE = path.join(SAMPLE_FOLDER, "orders.nettrace");

export function isSample(file: string): boolean {
  return path.relative(SAMPLE_TRACE, file) === "";
}
