/** Names and messages come from traces, which anyone can write: they must never become markup. */

const ZERO_WIDTH_SPACE = "\u200b";

/** Controls, line separators, halves of a character and the marks that reorder text. */
const INVISIBLE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };
const NAME_FIELDS = ["name", "shortName", "module", "path", "interrupted"];

/** Spells those out, as the server does in its labels. The names in its replies are as recorded. */
export function printable(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return SHORT_ESCAPES[character] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`);
  });
}

/** Changes a reply in place. Its `kinds` stay as they are, since they go back to the server in a request. */
export function makeNamesPrintable(reply: unknown): void {
  if (Array.isArray(reply)) {
    reply.forEach(makeNamesPrintable);
  } else if (typeof reply === "object" && reply !== null) {
    for (const [field, value] of Object.entries(reply)) {
      if (typeof value === "string" && NAME_FIELDS.includes(field)) {
        Object.assign(reply, { [field]: printable(value) });
      } else if (field !== "kinds") {
        makeNamesPrintable(value);
      }
    }
  }
}

/** Also breaks up `$(icon)` and `[label](link)`, which VS Code interprets in labels and notifications. */
export function plain(text: string): string {
  return printable(text).replace(/([$\]])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

/** For a notification, which is one paragraph. */
export function plainMessage(text: string): string {
  return plain(text.replace(/\r?\n/g, " "));
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
