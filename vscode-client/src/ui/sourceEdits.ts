import * as vscode from "vscode";
import { LANGUAGES } from "../supported";

const QUIET_MS = 750;

/** Calls the listener once the user has paused after editing source, or after changing where it is looked for. */
export function onDidEditSource(listener: () => void): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const restartTimer = () => {
    clearTimeout(timer);
    timer = setTimeout(listener, QUIET_MS);
  };
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (LANGUAGES.includes(document.languageId)) {
        restartTimer();
      }
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("hotlens")) {
        restartTimer();
      }
    }),
    { dispose: () => clearTimeout(timer) },
  );
}
