/** Figures that only the page knows, such as the time under the pointer. The server words all costs. */

export const UNKNOWN = "unknown";

function digits(value: number, count: number): string {
  return value.toLocaleString("en-US", { minimumFractionDigits: count, maximumFractionDigits: count });
}

export function formatCount(count: number | null): string {
  return count === null ? UNKNOWN : digits(count, 0);
}

export function formatMs(ms: number | null): string {
  if (ms === null) {
    return UNKNOWN;
  }
  if (ms < 0.01) {
    return ms === 0 ? "0 ms" : "<0.01 ms";
  }
  return ms >= 999.5 ? `${digits(ms / 1000, 1)} s` : `${digits(ms, ms < 0.995 ? 2 : ms < 99.95 ? 1 : 0)} ms`;
}

/** With as many decimals as tell moments `stepMs` apart. */
export function formatMoment(ms: number, stepMs = 1): string {
  return `${digits(ms / 1000, Math.min(9, Math.max(0, Math.ceil(3 - Math.log10(stepMs) - 1e-6))))} s`;
}

export function formatBytes(bytes: number | null): string {
  if (bytes === null) {
    return UNKNOWN;
  }
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${digits(bytes / 1000 ** power, power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power] ?? ""}`;
}

export function formatValue(value: number | null, unit: string | null): string {
  if (value === null) {
    return UNKNOWN;
  }
  return unit === "ms"
    ? formatMs(value)
    : unit === "bytes"
      ? formatBytes(value)
      : `${formatCount(value)} ${unit ?? ""}`;
}

export function formatChange(change: number): string {
  const percent = Math.max(Math.abs(change) * 100, change ? 0.1 : 0);
  return `${change < 0 ? "-" : "+"}${digits(change < 0 && change > -1 ? Math.min(percent, 99) : percent, percent < 0.95 ? 1 : 0)}%`;
}

/** Seconds, or milliseconds with `ms`. Nothing for an empty text, and NaN for one that is no time. */
export function parseMoment(text: string): number | null {
  const match = /^(\d+\.?\d*|\.\d+)\s*(ms|s)?$/.exec(text.trim().toLowerCase());
  if (!match) {
    return text.trim() ? NaN : null;
  }
  return Math.round(Number(match[1]) * (match[2] === "ms" ? 1e6 : 1e9)) / 1e6;
}
