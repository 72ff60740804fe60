/** Figures that come as numbers, in the server's words. A test holds the two together. */

export const UNKNOWN = "unknown";

const formats: Intl.NumberFormat[] = [];

/** Rounds as Python does: by the exact binary value, and a tie to the even digit. */
function digits(value: number, count: number): string {
  formats[count] ??= new Intl.NumberFormat("en-US", {
    minimumFractionDigits: count,
    maximumFractionDigits: count,
    roundingMode: "halfEven",
  });
  return formats[count].format(value.toFixed(60) as `${number}`);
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
  let [count, power] = [bytes, 0];
  for (; count >= 999.5 && power < 4; power++) {
    count /= 1000;
  }
  return `${digits(count, power && count < 99.95 ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power] ?? ""}`;
}

export function formatValue(value: number | null, unit: string | null): string {
  if (value === null) {
    return UNKNOWN;
  }
  return unit === "ms"
    ? formatMs(value)
    : unit === "bytes"
      ? formatBytes(value)
      : `${formatCount(value)} ${(value === 1 ? unit?.replace(/s$/, "") : unit) ?? ""}`;
}

export function formatChange(change: number): string {
  if (change === 0) {
    return "0%";
  }
  const percent = Math.max(Math.abs(change) * 100, 0.1);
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
