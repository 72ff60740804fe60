/** The HTML that loads the trace view. It holds nothing from a trace, and can reach no network. */
import * as vscode from "vscode";
import { escapeHtml } from "../text";

export function loadPage(webview: vscode.Webview, bundle: vscode.Uri): void {
  const asset = (name: string) =>
    escapeHtml(webview.asWebviewUri(vscode.Uri.joinPath(bundle, name)).toString());
  const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [bundle] };
  webview.html = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}; base-uri 'none'">
<link rel="stylesheet" href="${asset("main.css")}">
</head>
<body><div id="view"></div><script src="${asset("main.js")}"></script></body>
</html>`;
}
