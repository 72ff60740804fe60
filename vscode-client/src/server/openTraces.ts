/** The open traces and their selections, in a form that outlives the server and the window. */
import * as vscode from "vscode";
import { isCancellation, reportFailure, SetupError, messageOf } from "../failures";
import { isSample } from "../sample";
import { openTrace } from "./opening";
import { Filter, OpenedTrace, recordingOf } from "./protocol";
import { Server } from "./server";

const KEY = "openTraces";

interface SavedTrace {
  path: string;
  recording?: string;
  filter?: Filter;
  baseline?: { path: string; filter: Filter | null; basis: string } | null;
}

export class OpenTraces {
  /** Settles when the traces of the window's last life are open again, or have failed. */
  restored: Promise<void> = Promise.resolve();
  private isRestoring = false;

  constructor(
    private readonly server: Server,
    private readonly memento: vscode.Memento,
    private readonly log: vscode.LogOutputChannel,
  ) {
    server.onDidChange(() => {
      if (server.isRunning && !this.isRestoring) {
        this.save();
      }
    });
  }

  /** The active one last. */
  get saved(): SavedTrace[] {
    return this.memento.get<SavedTrace[]>(KEY, []);
  }

  restore(): Promise<void> {
    this.isRestoring = true;
    return (this.restored = this.reopen(this.saved).finally(() => {
      this.isRestoring = false;
      this.save();
    }));
  }

  private save(): void {
    const { traces, active } = this.server.state;
    const isActive = (traceId: string) => Number(traceId === active?.traceId);
    // The sample's path changes with each version of the extension.
    const saved = traces
      .filter((trace) => !isSample(trace.path))
      .sort((a, b) => isActive(a.traceId) - isActive(b.traceId))
      .map((trace): SavedTrace => {
        const { filter, baseline } = this.server.selectionOf(trace.traceId) ?? {};
        return {
          path: trace.path,
          recording: typeof filter?.request === "number" ? recordingOf(trace) : undefined,
          filter,
          baseline: baseline && { path: baseline.path, filter: baseline.filter, basis: baseline.basis },
        };
      });
    void this.memento.update(KEY, saved);
  }

  private async reopen(saved: SavedTrace[]): Promise<void> {
    const opened = new Map<string, OpenedTrace>();
    for (const { path } of saved) {
      try {
        opened.set(path, await openTrace(this.server, path, { isKnown: true }));
      } catch (error) {
        void reportFailure(error, this.log);
        if (isCancellation(error) || error instanceof SetupError) {
          break;
        }
      }
    }
    for (const { path, recording, filter, baseline } of saved) {
      const [trace, baselineId] = [opened.get(path), baseline && opened.get(baseline.path)?.traceId];
      if (trace === undefined) {
        continue;
      }
      // In a new recording, a request's id would fit and mean another.
      const isAnother = recording !== undefined && recording !== recordingOf(trace);
      const changes: object[] = [{}, { filter: isAnother ? { ...filter, request: null } : filter }];
      if (baseline && baselineId !== undefined) {
        changes.push({ baselineId, baselineFilter: baseline.filter, basis: baseline.basis });
      }
      // The file may have been recorded again, so that a part of the selection no longer fits it.
      for (const change of changes) {
        await this.server
          .request("select", { traceId: trace.traceId, ...change })
          .catch((error: unknown) => this.log.warn(`The selection was not restored: ${messageOf(error)}`));
      }
    }
  }
}
