import * as vscode from "vscode";
import { LANGUAGES } from "../supported";

const QUIET_MS = 750;

/** Fires once the user has paused after editing source, or after changing where source is looked for. */
export class SourceEdits implements vscode.Disposable {
  private readonly settled = new vscode.EventEmitter<void>();
  readonly onDidSettle = this.settled.event;
  private timer: NodeJS.Timeout | undefined;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (LANGUAGES.includes(document.languageId)) {
        this.restartTimer();
      }
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("hotlens")) {
        this.restartTimer();
      }
    }),
  );

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
    this.settled.dispose();
  }

  private restartTimer(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.settled.fire(), QUIET_MS);
  }
}
