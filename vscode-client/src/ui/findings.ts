/** The findings of the side bar, each of which leads to its line and to its evidence. */
import * as vscode from "vscode";
import { Filter, Finding, OpenedTrace } from "../server/protocol";
import { Server } from "../server/server";
import { printable } from "../text";
import { SHOW_EVIDENCE } from "../view/traceEditor";
import { createList, Listing, Row, treeItem } from "./lists";
import { jumpArguments } from "./locations";
import { onDidEditSource } from "./sourceEdits";

/** The button of a row, which VS Code gives that row. */
const SHOW_ROWS_EVIDENCE = "hotlens.showFindingEvidence";

interface FindingRow extends Row {
  traceId: string;
  finding: Finding;
}

function findingRow(traceId: string, finding: Finding): FindingRow {
  const { title, summary, advice, place, location } = finding;
  return treeItem(title, {
    description: printable(place?.split("/").at(-1) ?? ""),
    tooltip: [summary.startsWith(title) ? "" : title, summary, advice, place ?? ""].filter(Boolean).map(printable).join("\n\n"),
    iconPath: new vscode.ThemeIcon("info", new vscode.ThemeColor("editorInfo.foreground")),
    traceId,
    finding,
    command: location
      ? { title: "Go to Line", command: "vscode.open", arguments: jumpArguments(location) }
      : { title: "Show Evidence", command: SHOW_EVIDENCE, arguments: [traceId, finding] },
  });
}

function isSame(one: Filter, other: Filter): boolean {
  const given = (filter: Filter) =>
    JSON.stringify(
      Object.entries(filter)
        .filter(([, value]) => value !== null && value !== false)
        .sort(),
    );
  return given(one) === given(other);
}

/** Selecting a finding's evidence would drop the others from the list, so the selection from before then stays. */
const listed = new WeakMap<Server, { traceId: string; filter: Filter; findings: Finding[] }>();

async function listFindings(server: Server, { traceId }: OpenedTrace): Promise<Listing> {
  const selected = server.selectionOf(traceId)?.filter ?? {};
  const before = listed.get(server);
  const showsEvidence = before?.traceId === traceId && before.findings.some((each) => isSame(each.filter, selected));
  const filter = showsEvidence ? before.filter : selected;
  const { findings, summary } = await server.request("report", { traceId, filter });
  listed.set(server, { traceId, filter, findings });
  return {
    items: findings.map((finding) => findingRow(traceId, finding)),
    message: findings.length ? undefined : summary,
  };
}

export function createFindings(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    createList(server, "hotlens.findings", listFindings, onDidEditSource),
    vscode.commands.registerCommand(SHOW_ROWS_EVIDENCE, ({ traceId, finding }: FindingRow) =>
      vscode.commands.executeCommand(SHOW_EVIDENCE, traceId, finding),
    ),
  );
}
