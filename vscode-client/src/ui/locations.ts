import * as vscode from "vscode";
import { Location } from "../server/protocol";

/** The arguments of `vscode.open` and of `showTextDocument` that put the cursor at a location. */
export function jumpArguments({ uri, range }: Location): [vscode.Uri, vscode.TextDocumentShowOptions] {
  const start = new vscode.Position(range.start.line, range.start.character);
  return [vscode.Uri.parse(uri), { selection: new vscode.Range(start, start) }];
}
