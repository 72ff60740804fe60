import * as vscode from "vscode";

export const TRACE_EDITOR = "hotlens.trace";

/** Languages whose documents the server sees. */
export const LANGUAGES = [
  "csharp",
  "javascript",
  "javascriptreact",
  "typescript",
  "typescriptreact",
  "c",
  "cpp",
  "python",
  "go",
  "rust",
  "java",
  "hotstacks",
];

interface Manifest {
  contributes: { customEditors: { selector: { filenamePattern: string }[] }[] };
}

/** Trace patterns are listed once, in package.json. File dialogs match only the last suffix. */
export function traceExtensions(extension: vscode.Extension<unknown>): string[] {
  const { customEditors } = (extension.packageJSON as Manifest).contributes;
  const patterns = customEditors.flatMap((editor) => editor.selector.map((each) => each.filenamePattern));
  return [...new Set(patterns.map((pattern) => pattern.slice(pattern.lastIndexOf(".") + 1)))];
}
