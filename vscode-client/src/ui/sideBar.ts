/** The lists of the side bar. */
import * as vscode from "vscode";
import { Filter, HotFunction, OpenedTrace, SHOW_NEIGHBOURS } from "../server/protocol";
import { Server } from "../server/server";
import { printable } from "../text";
import { Reveal } from "../view/messages";
import { SHOW_TRACE_VIEW } from "../view/traceEditor";
import { createFindings } from "./findings";
import { createList, Listing, treeItem } from "./lists";
import { jumpArguments } from "./locations";
import { onDidEditSource } from "./sourceEdits";

const FUNCTION_LIMIT = 100;
const LEAST_SHARE = 0.001;
const PAUSE_LIMIT = 50;
const MODULE_LIMIT = 200;
const CAUSED = "It is ranked by its own cost and that of the libraries that it calls.";
const SYMBOL_ICONS: Record<string, string> = { resolved: "pass", pending: "loading~spin", "not-found": "circle-slash" };

function showInView(title: string, reveal: Reveal): vscode.Command {
  return { title, command: SHOW_TRACE_VIEW, arguments: [reveal] };
}

function functionItem(trace: OpenedTrace, row: HotFunction): vscode.TreeItem {
  const neighbours = { traceId: trace.traceId, function: row.id };
  return treeItem(row.title, {
    tooltip: [row.name, row.module ?? "", row.label, row.caused === undefined ? "" : CAUSED].filter(Boolean).map(printable).join("\n"),
    iconPath: new vscode.ThemeIcon(row.location ? "symbol-method" : "call-incoming"),
    command: row.location
      ? { title: "Go to Source", command: "vscode.open", arguments: jumpArguments(row.location) }
      : { title: "Show Callers and Callees", command: SHOW_NEIGHBOURS, arguments: [neighbours] },
  });
}

/** The user's functions, each with the libraries that it calls. Libraries alone tell little of what to change. */
async function listFunctions(server: Server, trace: OpenedTrace): Promise<Listing> {
  const ranked = async (sort: "caused" | "self") => {
    const params = { traceId: trace.traceId, limit: FUNCTION_LIMIT, sort };
    const { functions, total, notice } = await server.request("hotFunctions", params);
    const notable = functions.filter((row) => (row.caused ?? row.self) > LEAST_SHARE * (total ?? 0));
    return { items: notable.map((row) => functionItem(trace, row)), notice };
  };
  const [own, all] = await Promise.all([ranked("caused"), ranked("self")]);
  if (own.items.length === 0) {
    return { items: all.items, message: own.notice ?? undefined };
  }
  const collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
  return { items: [...own.items, treeItem("All code, by self cost", { collapsibleState, children: all.items })] };
}

/** Selecting a pause's own range would leave it alone in the list, so the range from before then stays. */
const listedRanges = new Map<string, Filter>();

async function listPauses(server: Server, { traceId }: OpenedTrace): Promise<Listing> {
  const filter: Filter = server.selectionOf(traceId)?.filter ?? {};
  const params = { traceId, limit: PAUSE_LIMIT, filter };
  let pauses = await server.request("gcPauses", params);
  if (pauses.collections.some(({ startMs }) => startMs === filter.fromMs)) {
    const wider = { ...filter, fromMs: null, toMs: null, ...listedRanges.get(traceId) };
    pauses = await server.request("gcPauses", { ...params, filter: wider });
  } else {
    listedRanges.set(traceId, { fromMs: filter.fromMs, toMs: filter.toMs });
  }
  const items = pauses.collections.map((pause) =>
    treeItem(pause.title, {
      description: pause.label,
      tooltip: `${pause.title}\n${pause.label}`,
      command: showInView("Explain Pause", { tab: "gc", pause }),
      iconPath: new vscode.ThemeIcon("debug-pause"),
    }),
  );
  return { items, message: pauses.label };
}

function listNotes(_server: Server, trace: OpenedTrace): Listing {
  const items = trace.notes.map((note) =>
    treeItem(note.message, {
      tooltip: `${note.message}\n\n${note.remedy}`,
      iconPath: new vscode.ThemeIcon(note.severity),
      // A row has room for a few words only; the trace's tab has the whole note.
      command: showInView("Show Notes", { tab: "notes" }),
    }),
  );
  return { items, message: items.length ? undefined : "Nothing to note about this trace." };
}

async function listSymbols(server: Server, trace: OpenedTrace): Promise<Listing> {
  const { label, modules } = await server.request("symbols", { traceId: trace.traceId, limit: MODULE_LIMIT });
  const items = modules.map((row) =>
    treeItem(row.name, {
      description: row.title,
      tooltip: [row.label, row.remedy].filter(Boolean).join("\n\n"),
      iconPath: new vscode.ThemeIcon(SYMBOL_ICONS[row.status] ?? "warning"),
    }),
  );
  return { items, message: label };
}

export function createSideBar(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    createFindings(server),
    // Its rows hold positions, which edits move.
    createList(server, "hotlens.functions", listFunctions, onDidEditSource),
    createList(server, "hotlens.gcPauses", listPauses),
    createList(server, "hotlens.notes", listNotes),
    createList(server, "hotlens.symbols", listSymbols),
  );
}
