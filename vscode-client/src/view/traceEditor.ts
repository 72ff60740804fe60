/** Opens a trace on double-click. Only its path is used here: traces can be gigabytes long. */
import * as vscode from "vscode";
import { OpenTraces } from "../server/openTraces";
import { Server } from "../server/server";
import { TRACE_EDITOR } from "../supported";
import { Reveal } from "./messages";
import { loadPage } from "./page";
import { TracePanel } from "./tracePanel";

/** Takes an optional `Reveal`. */
export const SHOW_TRACE_VIEW = "hotlens.showTraceView";

export class TraceEditor implements vscode.CustomReadonlyEditorProvider {
  private readonly panels = new Map<string, TracePanel>();
  private readonly awaited = new Map<string, Reveal>();

  constructor(
    private readonly server: Server,
    private readonly traces: OpenTraces,
    private readonly extension: vscode.Uri,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  register(): vscode.Disposable {
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    return vscode.window.registerCustomEditorProvider(TRACE_EDITOR, this, options);
  }

  async show(file: string, reveal: Reveal = { tab: "flame" }): Promise<void> {
    const uri = vscode.Uri.file(file);
    const panel = this.panels.get(uri.fsPath);
    if (panel) {
      panel.reveal(reveal);
    } else {
      this.awaited.set(uri.fsPath, reveal);
      await vscode.commands.executeCommand("vscode.openWith", uri, TRACE_EDITOR, { preview: false });
    }
  }

  openCustomDocument(uri: vscode.Uri): vscode.CustomDocument {
    return { uri, dispose: () => undefined };
  }

  resolveCustomEditor({ uri }: vscode.CustomDocument, webviewPanel: vscode.WebviewPanel): void {
    const panel = new TracePanel(this.server, this.traces, uri, webviewPanel, this.log);
    this.panels.set(uri.fsPath, panel);
    webviewPanel.onDidDispose(() => this.panels.get(uri.fsPath) === panel && this.panels.delete(uri.fsPath));
    loadPage(webviewPanel.webview, vscode.Uri.joinPath(this.extension, "dist", "view"));
    const reveal = this.awaited.get(uri.fsPath);
    this.awaited.delete(uri.fsPath);
    if (reveal) {
      panel.reveal(reveal);
    }
  }
}
