/** The HTML of a trace's tab. It runs no script. */
import { Note, Trace } from "../server/protocol";
import { escapeHtml } from "../text";

export const SHOW_SIDE_BAR = "workbench.view.extension.hotlens";

export interface Frame {
  title: string;
  stylesheet: string;
  cspSource: string;
}

function page({ title, stylesheet, cspSource }: Frame, body: string): string {
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${cspSource}">
<link rel="stylesheet" href="${escapeHtml(stylesheet)}">
</head>
<body><h1>${escapeHtml(title)}</h1>${body}</body>
</html>`;
}

function factRow([name, value]: [string, string | number | null]): string {
  return `<tr><th>${name}</th><td>${escapeHtml(String(value ?? "unknown"))}</td></tr>`;
}

function noteBlock({ severity, message, remedy }: Note): string {
  return `<div class="note ${escapeHtml(severity)}">${escapeHtml(message)}
<div class="remedy">${escapeHtml(remedy)}</div></div>`;
}

export function messagePage(frame: Frame, message: string): string {
  return page(frame, `<p>${escapeHtml(message)}</p>`);
}

/** `summary` describes the selection, so only the active trace has one. */
export function summaryPage(frame: Frame, trace: Trace, summary: string | undefined): string {
  const facts: [string, string | number | null][] = [
    ["Format", trace.format],
    ["Events", trace.events],
    ["Lost events", trace.lostEvents],
    ["Metrics", trace.metrics.map((metric) => metric.label).join(", ") || "none"],
  ];
  const lead =
    summary === undefined
      ? "<p>Another trace is active. To see this one in your source, run Hotlens: Switch Trace.</p>"
      : `<p>${escapeHtml(summary)}</p>
<p>Costs now show above the methods in your source. <a href="command:${SHOW_SIDE_BAR}">Show hot functions</a></p>`;
  const notes = trace.notes.length ? `<h2>Notes</h2>${trace.notes.map(noteBlock).join("")}` : "";
  return page(frame, `${lead}<h2>Recording</h2><table>${facts.map(factRow).join("")}</table>${notes}`);
}
