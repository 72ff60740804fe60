/** Hands the selected samples on to other tools. */
import * as vscode from "vscode";
import { Server } from "../server/server";
import { plain } from "../text";

const FORMATS = [
  { label: "speedscope", description: "for speedscope.app", suffix: "speedscope.json" },
  { label: "pprof", description: "for go tool pprof", suffix: "pb.gz" },
  { label: "folded", description: "for flamegraph.pl", suffix: "folded" },
] as const;

export async function exportSelection(server: Server, tracePath: string): Promise<void> {
  const format = await vscode.window.showQuickPick(FORMATS, {
    placeHolder: "Choose the format of the export",
    ignoreFocusOut: true,
  });
  const file =
    format &&
    (await vscode.window.showSaveDialog({
      title: "Export Selection",
      defaultUri: vscode.Uri.file(`${tracePath}.${format.suffix}`),
    }));
  if (format && file) {
    // The dialog has asked before replacing a file.
    const { label } = await server.request("export", { path: file.fsPath, format: format.label, force: true });
    void vscode.window.showInformationMessage(plain(label));
  }
}
