/** Opens a trace on double-click. Only its path is used here: traces can be gigabytes long. */
import * as path from "node:path";
import * as vscode from "vscode";
import { isCancellation, messageOf, reportFailure } from "../failures";
import { openTrace } from "../server/opening";
import { Server } from "../server/server";
import { Frame, messagePage, SHOW_SIDE_BAR, summaryPage } from "./summaryPage";

export class TraceEditor implements vscode.CustomReadonlyEditorProvider {
  constructor(
    private readonly server: Server,
    private readonly media: vscode.Uri,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  openCustomDocument(uri: vscode.Uri): vscode.CustomDocument {
    return { uri, dispose: () => undefined };
  }

  resolveCustomEditor({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel): void {
    const { webview } = panel;
    webview.options = { localResourceRoots: [this.media], enableCommandUris: [SHOW_SIDE_BAR] };
    const frame = {
      title: path.basename(uri.fsPath),
      stylesheet: webview.asWebviewUri(vscode.Uri.joinPath(this.media, "summary.css")).toString(),
      cspSource: webview.cspSource,
    };
    if (uri.scheme === "file") {
      webview.html = messagePage(frame, "Opening…");
      void this.load(uri.fsPath, panel, frame);
    } else {
      webview.html = messagePage(
        frame,
        "Hotlens reads traces from disk. Save a copy of this file and open that.",
      );
    }
  }

  /** Closing the tab leaves the trace open, since a preview tab closes as soon as source is opened. */
  private async load(file: string, panel: vscode.WebviewPanel, frame: Frame): Promise<void> {
    let isShown = true;
    panel.onDidDispose(() => (isShown = false));
    const show = (html: string): void => {
      if (isShown) {
        panel.webview.html = html;
      }
    };
    try {
      const opened = await openTrace(this.server, file);
      show(summaryPage(frame, opened, this.server.active?.summary));
      const listener = this.server.onDidChange(({ active, traces }) => {
        const trace = traces.find((each) => each.traceId === opened.traceId);
        if (trace && isShown) {
          show(summaryPage(frame, trace, active?.traceId === trace.traceId ? active.summary : undefined));
        } else {
          listener.dispose();
          panel.dispose();
        }
      });
    } catch (error) {
      const reason = isCancellation(error) ? "Cancelled." : messageOf(error);
      show(messagePage(frame, `${reason}\n\nTo try again, close this tab and open the file again.`));
      await reportFailure(error, this.log);
    }
  }
}
