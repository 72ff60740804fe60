/** One trace's tab: it opens the trace, and passes messages between the page and the server. */
import * as path from "node:path";
import * as vscode from "vscode";
import { RequestType } from "vscode-languageclient/node";
import { isCancellation, messageOf, reportFailure } from "../failures";
import { openTrace } from "../server/opening";
import { SELECT, STACK_CONTEXT, TraceId } from "../server/protocol";
import { Server } from "../server/server";
import { jumpArguments } from "../ui/locations";
import { FromPage, PAGE_REQUESTS, PageRequest, Reveal, SavedSelection, ToPage } from "./messages";
import { restoreSelection, saveSelection } from "./savedSelection";

export class TracePanel {
  private traceId: TraceId | undefined;
  private hasStarted = false;
  private isDisposed = false;
  private status = "Opening…";
  private pendingReveal: Reveal | undefined;

  constructor(
    private readonly server: Server,
    private readonly uri: vscode.Uri,
    private readonly panel: vscode.WebviewPanel,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: FromPage) =>
        this.receive(message).catch((error: unknown) => reportFailure(error, log)),
      ),
      server.onDidChange(() => this.update()),
    );
    // Closing the tab leaves the trace open, since a preview tab closes as soon as source is opened.
    panel.onDidDispose(() => {
      this.isDisposed = true;
      listeners.dispose();
    });
  }

  reveal(reveal: Reveal): void {
    this.pendingReveal = reveal;
    this.panel.reveal();
    this.update();
  }

  private async receive(message: FromPage): Promise<void> {
    switch (message.kind) {
      case "ready":
        this.update();
        return this.hasStarted ? undefined : this.open(message.saved);
      case "request":
        return this.forward(message.id, message.method, message.params);
      case "source":
        return this.showSource(message.params);
      case "chooseBaseline":
        if (this.traceId !== undefined) {
          await this.server.request(SELECT, { traceId: this.traceId });
          await vscode.commands.executeCommand("hotlens.setBaseline");
        }
    }
  }

  private async open(beforeReload: SavedSelection | undefined): Promise<void> {
    this.hasStarted = true;
    if (this.uri.scheme !== "file") {
      this.status = "Hotlens reads traces from disk. Save a copy of this file and open that.";
      this.update();
      return;
    }
    // Opening resets the selection, which the user may have made before this tab existed.
    const known = this.server.state.traces.find((trace) => trace.path === this.uri.fsPath);
    const earlier = known && saveSelection(this.server, known.traceId);
    try {
      const { traceId } = await openTrace(this.server, this.uri.fsPath);
      const saved = known?.traceId === traceId ? earlier : beforeReload;
      if (saved) {
        // The file may have been recorded again, so that the selection no longer fits it.
        await restoreSelection(this.server, traceId, saved).catch((error: unknown) =>
          this.log.warn(`The selection was not restored: ${messageOf(error)}`),
        );
      }
      this.traceId = traceId;
      this.update();
    } catch (error) {
      const reason = isCancellation(error) ? "Cancelled." : messageOf(error);
      this.status = `${reason}\n\nTo try again, close this tab and open the file again.`;
      this.update();
      await reportFailure(error, this.log);
    }
  }

  private update(): void {
    const { server, traceId } = this;
    if (traceId === undefined) {
      this.post({ kind: "status", title: path.basename(this.uri.fsPath), message: this.status });
      return;
    }
    const trace = server.state.traces.find((each) => each.traceId === traceId);
    const [selection, saved] = [server.selectionOf(traceId), saveSelection(server, traceId)];
    if (!trace || !selection || !saved) {
      this.panel.dispose();
      return;
    }
    this.panel.title = trace.name;
    this.post({
      kind: "trace",
      shown: { trace, selection, saved, isActive: server.active?.traceId === traceId },
    });
    if (this.pendingReveal) {
      this.post({ kind: "reveal", reveal: this.pendingReveal });
      this.pendingReveal = undefined;
    }
  }

  private async forward(id: number, method: PageRequest, params: object): Promise<void> {
    try {
      if (!PAGE_REQUESTS.includes(method)) {
        throw new Error(`The trace view may not ask for ${method}.`);
      }
      const type = new RequestType<object, unknown, void>(`hotlens/${method}`);
      const result = await this.server.request(type, { ...params, traceId: this.traceId });
      this.post({ kind: "reply", id, result });
    } catch (error) {
      this.post({ kind: "reply", id, error: messageOf(error) });
    }
  }

  /** The place is asked for now, so that it is right after edits. It opens beside the view. */
  private async showSource(params: object): Promise<void> {
    const { location } = await this.server.request(STACK_CONTEXT, { ...params, traceId: this.traceId });
    if (location) {
      const [uri, options] = jumpArguments(location);
      const other = vscode.window.visibleTextEditors.find(
        ({ viewColumn }) => viewColumn && viewColumn !== this.panel.viewColumn,
      );
      const viewColumn = other?.viewColumn ?? vscode.ViewColumn.Beside;
      await vscode.window.showTextDocument(uri, { ...options, viewColumn });
    }
  }

  private post(message: ToPage): void {
    if (!this.isDisposed) {
      void this.panel.webview.postMessage(message);
    }
  }
}
