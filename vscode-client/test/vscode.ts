/** Stands in for the module `vscode`. Tests set the editor's state here. */
import { beforeEach, vi } from "vitest";

export class CancellationError extends Error {}

export const window = {
  visibleTextEditors: [] as { document: object }[],
  showErrorMessage: vi.fn<(message: string, ...actions: string[]) => Promise<string | undefined>>(),
};

export const workspace = {
  workspaceFolders: [] as { uri: { fsPath: string } }[],
  settings: {} as Record<string, unknown>,
  getConfiguration: () => ({
    get: (name: string, fallback?: unknown) =>
      name in workspace.settings ? workspace.settings[name] : fallback,
  }),
};

export const commands = { executeCommand: vi.fn() };

export const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn(), show: vi.fn() };

beforeEach(() => {
  window.visibleTextEditors = [];
  workspace.workspaceFolders = [];
  workspace.settings = {};
});
