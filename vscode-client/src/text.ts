/** Names and messages come from traces, which anyone can write: they must never become markup. */

const ZERO_WIDTH_SPACE = "\u200b";

/** Breaks up `$(icon)` and `[label](link)`, which VS Code interprets in labels and notifications. */
export function plain(text: string): string {
  return text.replace(/([$\]])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
