import * as vscode from "vscode";
import { Server } from "../server/server";
import { plain } from "../text";

export function createStatusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("trace", vscode.StatusBarAlignment.Left);
  item.name = "Hotlens Trace";
  const listener = server.onDidChange(({ active, traces }) => {
    if (!active) {
      item.hide();
      return;
    }
    item.text = `$(flame) ${plain([active.label, active.baseline?.label].filter(Boolean).join(" · "))}`;
    item.tooltip = active.baseline
      ? `${active.summary}\nBaseline: ${active.baseline.summary}`
      : active.summary;
    item.command = traces.length > 1 ? "hotlens.switchTrace" : "hotlens.selectMetric";
    item.show();
  });
  return vscode.Disposable.from(item, listener);
}
