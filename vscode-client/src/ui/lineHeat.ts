/** Tints the gutter beside hot lines, and marks them in the overview ruler. */
import * as vscode from "vscode";
import { LINE_HEAT } from "../server/protocol";
import { Server } from "../server/server";
import { serverSettings } from "../settings";
import { LANGUAGES } from "../supported";
import { SourceEdits } from "./sourceEdits";

const SETTING = "lineHeat";
/** From cool to hot. They read on light and dark themes alike. */
const COLORS = ["#e2b93d55", "#e2b93daa", "#f0932bdd", "#ec6a2c", "#e5372e"];

function decorationOf(color: string, level: number): vscode.TextEditorDecorationType {
  const width = 3 + level * 2;
  const bar = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 18 18" preserveAspectRatio="none"><rect x="${18 - width}" width="${width}" height="18" fill="${color}"/></svg>`;
  return vscode.window.createTextEditorDecorationType({
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${Buffer.from(bar).toString("base64")}`),
    gutterIconSize: "cover",
    overviewRulerColor: color,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}

export function toggleLineHeat(): Thenable<void> {
  const settings = vscode.workspace.getConfiguration("hotlens");
  const isOfWorkspace = settings.inspect(SETTING)?.workspaceValue !== undefined;
  return settings.update(SETTING, !serverSettings().lineHeat, !isOfWorkspace);
}

export function createLineHeat(server: Server, log: vscode.LogOutputChannel): vscode.Disposable {
  const levels = COLORS.map(decorationOf);
  const edits = new SourceEdits();
  let latest = 0;

  const tint = async (editor: vscode.TextEditor, round: number): Promise<void> => {
    const { document } = editor;
    const { version } = document;
    const isWanted =
      server.active &&
      serverSettings().lineHeat &&
      document.uri.scheme === "file" &&
      LANGUAGES.includes(document.languageId);
    const lines = isWanted ? (await server.request(LINE_HEAT, { uri: document.uri.toString() })).lines : [];
    // VS Code moves the old tint with an edit, and the edit brings another round.
    if (round === latest && version === document.version) {
      levels.forEach((decoration, level) => {
        const ofLevel = lines.filter(
          ({ heat }) => Math.min(Math.floor(heat * levels.length), levels.length - 1) === level,
        );
        editor.setDecorations(
          decoration,
          ofLevel.map(({ line }) => new vscode.Range(line, 0, line, 0)),
        );
      });
    }
  };
  const refresh = () => {
    const round = ++latest;
    for (const editor of vscode.window.visibleTextEditors) {
      tint(editor, round).catch((error: unknown) => log.warn(`No line heat: ${String(error)}`));
    }
  };
  const triggers = [server.onDidChange, edits.onDidSettle, vscode.window.onDidChangeVisibleTextEditors];
  return vscode.Disposable.from(...levels, edits, ...triggers.map((trigger) => trigger(refresh)));
}
