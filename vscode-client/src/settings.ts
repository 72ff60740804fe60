import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export interface ServerSettings {
  symbolPaths: string[];
  symbolServers: string[];
  pathMap: Record<string, string>;
  showAddresses: boolean;
  lineHeat: boolean;
  diagnostics: boolean;
}

function expandHome(file: string): string {
  return /^~([\\/]|$)/.test(file) ? path.join(os.homedir(), file.slice(1)) : file;
}

/** The server does not run in the workspace, so relative folders are resolved here. */
function resolveFolder(folder: string): string {
  const workspace = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? os.homedir();
  return path.resolve(workspace, expandHome(folder));
}

export function configuredPython(): string {
  return expandHome(vscode.workspace.getConfiguration("hotlens").get("pythonPath", "").trim());
}

export function serverSettings(): ServerSettings {
  const settings = vscode.workspace.getConfiguration("hotlens");
  const symbolPaths = settings.get<unknown>("symbolPaths");
  const pathMap = Object.entries(settings.get<object | null>("pathMap") ?? {});
  // settings.json can hold anything. The settings editor flags wrong types; here they are left out.
  return {
    symbolPaths: [symbolPaths]
      .flat()
      .filter((folder) => typeof folder === "string")
      .map(resolveFolder),
    symbolServers: [settings.get<unknown>("symbolServers")].flat().filter((url) => typeof url === "string"),
    lineHeat: settings.get<unknown>("lineHeat") !== false,
    diagnostics: settings.get<unknown>("diagnostics") !== false,
    showAddresses: settings.get<unknown>("showAddresses") === true,
    pathMap: Object.fromEntries(
      pathMap.flatMap(([prefix, folder]) =>
        typeof folder === "string" ? [[prefix, resolveFolder(folder)]] : [],
      ),
    ),
  };
}
