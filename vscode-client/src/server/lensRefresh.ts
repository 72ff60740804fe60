/**
 * Has every visible editor redraw its lenses.
 *
 * VS Code waits up to half a second before it asks for new lenses, and forgets to ask if the editor loses
 * the focus meanwhile. So the refresh is repeated until each editor has asked.
 */
import * as vscode from "vscode";
import { CodeLensRequest, LanguageClient } from "vscode-languageclient/node";

const RETRY_MS = 800;
/** An editor with lenses turned off never asks. */
const MOST_TRIES = 5;

export class LensRefresh {
  private readonly asked = new Map<vscode.TextDocument, number>();
  private timer: NodeJS.Timeout | undefined;

  onAsked(document: vscode.TextDocument): void {
    if (this.timer) {
      this.asked.set(document, (this.asked.get(document) ?? 0) + 1);
    }
  }

  start(client: LanguageClient, triesLeft = MOST_TRIES): void {
    const feature = client.getFeature(CodeLensRequest.method);
    const shown = () =>
      vscode.window.visibleTextEditors.map(({ document }) => document).filter((each) => feature.getProvider(each));
    const isBehind = (document: vscode.TextDocument, _: number, all: vscode.TextDocument[]) =>
      (this.asked.get(document) ?? 0) < all.filter((each) => each === document).length;

    clearTimeout(this.timer);
    this.asked.clear();
    // A hidden editor asks when it is shown.
    new Set(shown().map((each) => feature.getProvider(each))).forEach((each) => each?.onDidChangeCodeLensEmitter.fire());
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (triesLeft > 1 && shown().some(isBehind)) {
        this.start(client, triesLeft - 1);
      }
      this.asked.clear();
    }, RETRY_MS);
  }
}
