/** Tints the gutter beside hot lines, and marks them in the overview ruler. Where there are none to show, says why. */
import * as vscode from "vscode";
import { Server } from "../server/server";
import { serverSettings } from "../settings";
import { LANGUAGES } from "../supported";
import { plain, plainMessage } from "../text";
import { onDidEditSource } from "./sourceEdits";

const SETTING = "lineHeat";
const EXPLAIN = "hotlens.whyNoLineHeat";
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
  const withheld = new WeakMap<vscode.TextDocument, string | null | undefined>();
  let latest = 0;

  // In the status bar, so that the reason is at hand and never interrupts.
  const notice = vscode.window.createStatusBarItem("lineHeat", vscode.StatusBarAlignment.Left);
  notice.name = "Hotlens Line Heat";
  notice.text = "$(info) No line heat";
  notice.command = EXPLAIN;
  let reason = "";
  const showReason = () => {
    const document = vscode.window.activeTextEditor?.document;
    reason = (document && withheld.get(document)) ?? "";
    notice.tooltip = plain(reason);
    if (reason) {
      notice.show();
    } else {
      notice.hide();
    }
  };
  const tint = async (editor: vscode.TextEditor, round: number): Promise<void> => {
    const { document } = editor;
    const { version } = document;
    const isWanted =
      server.active &&
      serverSettings().lineHeat &&
      document.uri.scheme === "file" &&
      LANGUAGES.includes(document.languageId);
    const reply = isWanted
      ? await server.request("lineHeat", { uri: document.uri.toString() })
      : { lines: [], withheld: null };
    // VS Code moves the old tint with an edit, and the edit brings another round.
    if (round === latest && version === document.version) {
      withheld.set(document, reply.withheld);
      showReason();
      levels.forEach((decoration, level) => {
        const ofLevel = reply.lines.filter(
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
  const triggers = [server.onDidChange, onDidEditSource, vscode.window.onDidChangeVisibleTextEditors];
  return vscode.Disposable.from(
    ...levels,
    notice,
    vscode.commands.registerCommand(EXPLAIN, () => void vscode.window.showInformationMessage(plainMessage(reason))),
    vscode.window.onDidChangeActiveTextEditor(showReason),
    ...triggers.map((trigger) => trigger(refresh)),
  );
}
