/** One trace's tab: it opens the trace, and passes messages between the page and the server. */
import * as path from "node:path";
import * as vscode from "vscode";
import { isCancellation, messageOf, reportFailure } from "../failures";
import { openKeepingSelection } from "../server/opening";
import { OpenTraces } from "../server/openTraces";
import { Location } from "../server/protocol";
import { Server } from "../server/server";
import { jumpArguments } from "../ui/locations";
import { FromPage, PAGE_REQUESTS, PageRequest, ToPage, Turn } from "./messages";

export class TracePanel {
  /** As the server spells it, once the trace is open. A new recording at this path takes over the tab. */
  private path: string | undefined;
  private hasStarted = false;
  private isDisposed = false;
  private status = "Opening…";
  private pendingTurn: Turn | undefined;

  constructor(
    private readonly server: Server,
    private readonly traces: OpenTraces,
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

  private get traceId(): string | undefined {
    return this.server.traceAt(this.path)?.traceId;
  }

  reveal(turn: Turn | undefined): void {
    this.pendingTurn = turn;
    this.panel.reveal();
    this.update();
  }

  private async receive(message: FromPage): Promise<void> {
    switch (message.kind) {
      case "ready":
        this.update();
        return this.hasStarted ? undefined : this.open(message.isRevived);
      case "request":
        return this.forward(message.id, message.method, message.params);
      case "source":
        return this.showSource(message.params, message.keepsFocus);
      case "copy":
        return vscode.env.clipboard.writeText(message.text);
      case "location":
        return this.showLocation(message.location);
      case "chooseBaseline":
        if (this.traceId !== undefined) {
          await this.server.request("select", { traceId: this.traceId });
          await vscode.commands.executeCommand("hotlens.setBaseline");
        }
    }
  }

  private async open(isRevived: boolean): Promise<void> {
    this.hasStarted = true;
    if (this.uri.scheme !== "file") {
      this.status = "Hotlens reads traces from disk. Save a copy of this file and open that.";
      this.update();
      return;
    }
    try {
      await this.traces.restored;
      // A tab that only comes back must not take the lenses from the active trace.
      const known = isRevived ? this.server.traceAt(this.uri.fsPath) : undefined;
      this.path = (known ?? (await openKeepingSelection(this.server, this.uri.fsPath))).path;
      this.update();
    } catch (error) {
      const reason = isCancellation(error) ? "Cancelled." : messageOf(error);
      this.status = `${reason}\n\nTo try again, close this tab and open the file again.`;
      this.update();
      await reportFailure(error, this.log);
    }
  }

  private update(): void {
    const { server } = this;
    if (this.path === undefined) {
      this.post({ kind: "status", title: path.basename(this.uri.fsPath), message: this.status });
      return;
    }
    const trace = server.traceAt(this.path);
    if (!trace) {
      this.panel.dispose();
      return;
    }
    const selection = server.selectionOf(trace.traceId);
    if (!selection) {
      return; // a new recording's is announced next
    }
    this.panel.title = trace.name;
    const [isActive, baselineTrace] = [server.active?.traceId === trace.traceId, server.traceAt(selection.baseline?.path)];
    this.post({ kind: "trace", shown: { trace, selection, baselineTrace, isActive } });
    if (this.pendingTurn) {
      this.post(this.pendingTurn);
      this.pendingTurn = undefined;
    }
  }

  private async forward(id: number, method: PageRequest, params: object): Promise<void> {
    try {
      if (!PAGE_REQUESTS.includes(method)) {
        throw new Error(`The trace view may not ask for ${method}.`);
      }
      const { server, traceId } = this;
      if (traceId === undefined) {
        throw new Error("The trace is not open.");
      }
      const baselineId = server.traceAt(server.selectionOf(traceId)?.baseline?.path)?.traceId;
      const result = await server.request(method, { ...params, traceId: "ofBaseline" in params ? baselineId : traceId });
      this.post({ kind: "reply", id, result });
    } catch (error) {
      this.post({ kind: "reply", id, error: messageOf(error) });
    }
  }

  /** The place is asked for now, so that it is right after edits. */
  private async showSource(params: object, keepsFocus = false): Promise<void> {
    const { location, noSource } = await this.server.request("stackContext", { ...params, traceId: this.traceId });
    if (location) {
      await this.showLocation(location, keepsFocus);
    } else if (noSource) {
      void vscode.window.showInformationMessage(noSource);
    }
  }

  /** It opens beside the view. */
  private async showLocation(location: Location, preserveFocus = false): Promise<void> {
    const [uri, options] = jumpArguments(location);
    const other = vscode.window.visibleTextEditors.find(
      ({ viewColumn }) => viewColumn && viewColumn !== this.panel.viewColumn,
    );
    const viewColumn = other?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(uri, { ...options, viewColumn, preserveFocus });
  }

  private post(message: ToPage): void {
    if (!this.isDisposed) {
      void this.panel.webview.postMessage(message);
    }
  }
}
