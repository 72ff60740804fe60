/** What a click on a lens shows: the function's callers and callees. */
import * as vscode from "vscode";
import { FunctionReference, Neighbour } from "../server/protocol";
import { Server } from "../server/server";
import { plain } from "../text";
import { jumpArguments } from "./locations";

interface Item extends vscode.QuickPickItem {
  row?: Neighbour;
}

const BASIS: Item = { label: "$(git-compare) Change the basis of the comparison…" };

function section(title: string, icon: string, rows: Neighbour[]): Item[] {
  const items = rows.map((row) => ({
    label: `$(${icon}) ${plain(row.shortName)}`,
    description: plain(row.location ? row.label : `${row.label} · no source found`),
    row,
  }));
  return [{ label: title, kind: vscode.QuickPickItemKind.Separator }, ...items];
}

export async function showNeighbours(server: Server, target: FunctionReference): Promise<void> {
  const { function: subject, callers, callees } = await server.request("neighbours", target);
  const items: Item[] = [
    ...section("Callers", "call-incoming", callers),
    ...section("Callees", "call-outgoing", callees),
    ...(server.active?.baseline ? [{ label: "Baseline", kind: vscode.QuickPickItemKind.Separator }, BASIS] : []),
  ];
  const picked = await vscode.window.showQuickPick(items, {
    title: plain(subject.shortName),
    placeHolder:
      callers.length + callees.length ? "Go to a caller or callee" : "No caller or callee was sampled",
  });
  if (picked === BASIS) {
    await vscode.commands.executeCommand("hotlens.selectBasis");
  } else if (picked?.row?.location) {
    await vscode.window.showTextDocument(...jumpArguments(picked.row.location));
  } else if (picked?.row) {
    // With no source to go to, walk on, so that framework code is no dead end.
    await showNeighbours(server, { traceId: target.traceId, function: picked.row.id });
  }
}
