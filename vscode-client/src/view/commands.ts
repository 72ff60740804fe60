/** The commands that show the trace view, choose a baseline and switch line heat. */
import * as vscode from "vscode";
import { asBaseline } from "../server/choosing";
import { openKeepingSelection } from "../server/opening";
import { Filter } from "../server/protocol";
import { Server } from "../server/server";
import { plain } from "../text";
import { activeTrace, Commands, offerChanges, pickTraceFile } from "../ui/commands";
import { toggleLineHeat } from "../ui/lineHeat";
import { BASES, Reveal } from "./messages";
import { SHOW_TRACE_VIEW, TraceEditor } from "./traceEditor";

interface Choice extends vscode.QuickPickItem {
  baselineId?: string;
}

async function pickBaseline(server: Server, traceId: string, filter: Filter): Promise<Choice | undefined> {
  const { fromMs = null, toMs = null } = filter;
  const others = server.state.traces.filter((trace) => trace.traceId !== traceId);
  const choices: Choice[] = others.map((trace) => ({
    label: plain(trace.name),
    description: plain(trace.path),
    baselineId: trace.traceId,
  }));
  if (fromMs !== null || toMs !== null) {
    choices.push({ label: "The selected range", description: "then select another", baselineId: traceId });
  }
  const browse = { label: "Another trace…" };
  const placeHolder = "Choose the baseline to compare with";
  const options = { placeHolder, ignoreFocusOut: true };
  return choices.length ? vscode.window.showQuickPick([...choices, browse], options) : browse;
}

async function setBaseline(server: Server, extension: vscode.Extension<unknown>, given: unknown): Promise<void> {
  const { traceId, filter } = activeTrace(server);
  const choice =
    given instanceof vscode.Uri ? { baselineId: undefined } : await pickBaseline(server, traceId, filter);
  let baselineId = choice?.baselineId;
  if (choice && baselineId === undefined) {
    const file = given instanceof vscode.Uri ? given : await pickTraceFile(extension, "Choose Baseline");
    if (file) {
      baselineId = (await openKeepingSelection(server, file.fsPath)).traceId;
      // Opening made the baseline active, and it must not stay so if it is refused.
      await server.request("select", { traceId, filter });
    }
  }
  if (baselineId !== undefined) {
    await server.request("select", {
      traceId,
      baselineId,
      baselineFilter: baselineId === traceId ? asBaseline(filter) : null,
    });
  }
}

async function selectBasis(server: Server): Promise<void> {
  const { traceId, baseline } = activeTrace(server);
  if (!baseline) {
    throw new Error("No baseline is set. Run Hotlens: Set Baseline first.");
  }
  const items = BASES.map(({ basis, label, use }) => ({
    label,
    description: basis === baseline.basis ? `${basis} · active` : basis,
    detail: use,
    change: { traceId, basis },
  }));
  await offerChanges(server, "Choose how costs are compared", items);
}

export function viewCommands(server: Server, editor: TraceEditor, extension: vscode.Extension<unknown>): Commands {
  return {
    [SHOW_TRACE_VIEW]: async (argument) => {
      // A button in a view's title passes that view's selected row.
      const isReveal = typeof argument === "object" && argument !== null && "tab" in argument;
      const turn = isReveal ? ({ kind: "reveal", reveal: argument as Reveal } as const) : undefined;
      await editor.show(activeTrace(server).trace.path, turn);
    },
    "hotlens.toggleLineHeat": async () => toggleLineHeat(),
    "hotlens.setBaseline": (file) => setBaseline(server, extension, file),
    "hotlens.selectBasis": () => selectBasis(server),
    "hotlens.clearBaseline": async () =>
      server.request("select", { traceId: activeTrace(server).traceId, baselineId: null }),
  };
}
