/** Steps through the workspace's hottest lines. */
import * as vscode from "vscode";
import { Server } from "../server/server";
import { plain, plainMessage } from "../text";
import { activeTrace, Commands } from "./commands";
import { jumpArguments } from "./locations";

const LINE_LIMIT = 20;
const SHOWN_MS = 8000;

export function hotLineCommands(server: Server): Commands {
  let last: { selection: string; rank: number } | undefined;
  let status: vscode.Disposable | undefined;

  const step = async (by: 1 | -1): Promise<void> => {
    const { traceId, filter } = activeTrace(server);
    // At each step, since edits move the lines.
    const { lines, withheld } = await server.request("hotLines", { traceId, filter, limit: LINE_LIMIT });
    const selection = JSON.stringify([traceId, filter]);
    const rank = last?.selection === selection ? (last.rank + by + lines.length) % lines.length : 0;
    const line = lines[rank];
    if (!line) {
      void vscode.window.showInformationMessage(plainMessage(withheld ?? "No line has any cost."));
      return;
    }
    last = { selection, rank };
    await vscode.window.showTextDocument(...jumpArguments(line.location));
    status?.dispose();
    status = vscode.window.setStatusBarMessage(plain(`Hot line ${rank + 1} of ${lines.length} · ${line.label}`), SHOWN_MS);
  };
  return { "hotlens.nextHotLine": () => step(1), "hotlens.previousHotLine": () => step(-1) };
}
