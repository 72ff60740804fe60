/** The server's life: started on demand, and the state it last reported. */
import * as vscode from "vscode";
import {
  CodeLensRefreshRequest,
  DidChangeConfigurationNotification,
  ErrorCodes,
  LanguageClient,
  RequestType,
  ResponseError,
} from "vscode-languageclient/node";
import { ServerStoppedError, SetupError } from "../failures";
import { serverPython } from "../python/bootstrap";
import { serverSettings } from "../settings";
import { createClient } from "./client";
import { LensRefresh } from "./lensRefresh";
import { FunctionReference, Method, Params, Result, DidChangeParams, OpenedTrace, Selection } from "./protocol";

const NO_TRACES: DidChangeParams = { active: null, traces: [] };

export class Server {
  private readonly changed = new vscode.EventEmitter<DidChangeParams>();
  private readonly crashed = new vscode.EventEmitter<void>();
  private readonly lensClicked = new vscode.EventEmitter<FunctionReference>();
  readonly onDidChange = this.changed.event;
  readonly onDidCrash = this.crashed.event;
  readonly onDidClickLens = this.lensClicked.event;

  state = NO_TRACES;
  /** Has hotlens installed. Empty until the server has started. */
  python = "";
  private readonly selections = new Map<string, Selection>();
  private client: LanguageClient | undefined;
  private starting: Promise<LanguageClient> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get active(): (Selection & { trace: OpenedTrace }) | undefined {
    const { active, traces } = this.state;
    const trace = traces.find((each) => each.traceId === active?.traceId);
    return active && trace ? { ...active, trace } : undefined;
  }

  get isRunning(): boolean {
    return this.client !== undefined;
  }

  traceAt(path: string | undefined): OpenedTrace | undefined {
    return this.state.traces.find((trace) => trace.path === path);
  }

  /** The server reports only the active trace's. Another's changes only when its baseline is closed. */
  selectionOf(traceId: string): Selection | undefined {
    return this.selections.get(traceId);
  }

  /** Callers that arrive during a start share it, and its cancellation. */
  async start(
    report: (message: string) => void,
    cancellation: vscode.CancellationToken,
  ): Promise<LanguageClient> {
    if (this.client) {
      return this.client;
    }
    this.starting ??= this.launch(report, cancellation).finally(() => (this.starting = undefined));
    return this.starting;
  }

  request<M extends Method>(
    method: M,
    params: Params<M>,
    cancellation?: vscode.CancellationToken,
  ): Promise<Result<M>> {
    return this.send(`hotlens/${method}`, params, cancellation);
  }

  /** Runs `hotlens.server.NAME`. */
  async command(name: string, argument?: object): Promise<void> {
    await this.send("workspace/executeCommand", { command: `hotlens.server.${name}`, arguments: [argument] });
  }

  private async send<R>(method: string, params: object, cancellation?: vscode.CancellationToken): Promise<R> {
    if (!this.client) {
      throw new ServerStoppedError();
    }
    try {
      return await this.client.sendRequest(new RequestType<object, R, void>(method), params, cancellation);
    } catch (error) {
      const stopped = error instanceof ResponseError && error.code === ErrorCodes.PendingResponseRejected;
      throw stopped ? new ServerStoppedError() : error;
    }
  }

  async sendSettings(): Promise<void> {
    const settings = { hotlens: serverSettings() };
    await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  async stop(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.stop();
  }

  private async launch(
    report: (message: string) => void,
    cancellation: vscode.CancellationToken,
  ): Promise<LanguageClient> {
    const python = await serverPython(this.context, this.log, report, cancellation);
    report("starting the server…");
    const lenses = new LensRefresh();
    const client: LanguageClient = createClient({
      python,
      folder: this.context.globalStorageUri.fsPath,
      log: this.log,
      onLensClick: (target) => this.lensClicked.fire(target),
      onLensesAsked: (document) => lenses.onAsked(document),
      onCrash: () => this.handleCrash(client),
    });
    client.onNotification("hotlens/didChange", (state: DidChangeParams) => this.setState(state));
    try {
      await client.start();
    } catch {
      throw new SetupError(
        `The Hotlens server could not start with ${python}. The log has the cause. ` +
          "Install the extension again, or change hotlens.pythonPath, then open the trace again.",
      );
    }
    // After the start, so that it takes the place of the language client's own handler.
    client.onRequest(CodeLensRefreshRequest.type, () => lenses.start(client));
    this.python = python;
    return (this.client = client);
  }

  private handleCrash(client: LanguageClient): void {
    // A failure to start is reported by `launch`.
    if (client === this.client) {
      this.client = undefined;
      this.setState(NO_TRACES);
      this.crashed.fire();
    }
  }

  private setState(state: DidChangeParams): void {
    this.state = state;
    for (const [traceId, selection] of this.selections) {
      if (!state.traces.some((trace) => trace.traceId === traceId)) {
        this.selections.delete(traceId);
      } else if (!this.traceAt(selection.baseline?.path)) {
        this.selections.set(traceId, { ...selection, baseline: null });
      }
    }
    if (state.active) {
      this.selections.set(state.active.traceId, state.active);
    }
    this.changed.fire(state);
  }
}
