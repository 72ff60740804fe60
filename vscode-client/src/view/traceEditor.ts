/** Opens a trace on double-click. Only its path is used here: traces can be gigabytes long. */
import * as vscode from "vscode";
import { reportFailure } from "../failures";
import { OpenTraces } from "../server/openTraces";
import { Finding } from "../server/protocol";
import { Server } from "../server/server";
import { TRACE_EDITOR } from "../supported";
import { Turn } from "./messages";
import { loadPage } from "./page";
import { TracePanel } from "./tracePanel";

/** Takes an optional `Reveal`. */
export const SHOW_TRACE_VIEW = "hotlens.showTraceView";
/** Takes a trace's id and one of its findings. */
export const SHOW_EVIDENCE = "hotlens.showEvidence";

export class TraceEditor implements vscode.CustomReadonlyEditorProvider {
  private readonly panels = new Map<string, TracePanel>();
  private readonly awaited = new Map<string, Turn | undefined>();

  constructor(
    private readonly server: Server,
    private readonly traces: OpenTraces,
    private readonly extension: vscode.Uri,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  register(): vscode.Disposable {
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    return vscode.Disposable.from(
      vscode.window.registerCustomEditorProvider(TRACE_EDITOR, this, options),
      vscode.commands.registerCommand(SHOW_EVIDENCE, (traceId: string, finding: Finding) =>
        this.showEvidence(traceId, finding).catch((error: unknown) => void reportFailure(error, this.log)),
      ),
    );
  }

  private async showEvidence(traceId: string, { filter, view, gc }: Finding): Promise<void> {
    const trace = this.server.state.traces.find((each) => each.traceId === traceId);
    if (!trace) {
      throw new Error("The trace of this finding is no longer open.");
    }
    await this.server.request("select", { traceId, filter });
    await this.show(trace.path, { kind: "show", view, gc });
  }

  async show(file: string, turn?: Turn): Promise<void> {
    const uri = vscode.Uri.file(file);
    const panel = this.panels.get(uri.fsPath);
    if (panel) {
      panel.reveal(turn);
    } else {
      this.awaited.set(uri.fsPath, turn);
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
    const turn = this.awaited.get(uri.fsPath);
    this.awaited.delete(uri.fsPath);
    if (turn) {
      panel.reveal(turn);
    }
  }
}
