/** The lanes of what makes work wait: a starved thread pool and a blocked event loop. */
import type { LoopBlock, PoolTrack, Tracks } from "../../src/server/protocol";
import { fillFitted, Surface } from "../surface";
import { formatCount, formatMs } from "../format";
import type { Range } from "../selection";
import { bucketAt, drawBars, Found, Lane, TimeScale } from "./lanes";

const MOST_POOLS = 3;
const REACH_PIXELS = 3;

export function poolLanes(tracks: Tracks, onStarved: (range: Range) => void): Lane[] {
  return tracks.pools.slice(0, MOST_POOLS).flatMap((pool) => {
    const starved = pool.starvedFromMs.map((from, row): Range => [from, pool.starvedToMs[row] ?? from]);
    const shade = ({ pen, theme, height }: Surface, x: TimeScale) => {
      pen.fillStyle = theme.color("starved");
      starved.forEach(([from, to]) => pen.fillRect(x(from), 0, Math.max(1, x(to) - x(from)), height));
    };
    const find = (ms: number): Found => {
      const stretch = starved.find(([from, to]) => from <= ms && ms <= to);
      const lines = poolFacts(pool, bucketAt(tracks, ms));
      return stretch
        ? { lines: [`Starved for ${formatMs(stretch[1] - stretch[0])}`, ...lines], onClick: () => onStarved(stretch) }
        : { lines };
    };
    const lane = (name: string, peak: string, draw: Lane["draw"]): Lane => ({
      key: `${name} ${String(pool.pid)}`,
      title: tracks.pools.length > 1 ? `${name} (${String(pool.pid)})` : name,
      height: 26,
      data: [pool],
      peak,
      find,
      draw: (surface, x) => {
        shade(surface, x);
        draw(surface, x);
      },
    });
    const [blocked, delays] = [pool.blockedThreads ?? [], pool.queueDelayMs];
    const free = (pool.threads ?? []).map((count, bucket) => Math.max(0, (count ?? 0) - (blocked[bucket] ?? 0)));
    const most = Math.ceil(Math.max(0, ...blocked, ...(pool.threads ?? []).map((count) => count ?? 0)));
    const longest = Math.max(0, ...(delays ?? []));
    const threads = [
      { color: "blocked", values: blocked },
      { color: "waiting", values: free },
    ];
    const size = lane("Pool size", `${formatCount(most)} ${most === 1 ? "thread" : "threads"}`, (surface, x) =>
      drawBars(surface, x, tracks, threads, most),
    );
    const queue = lane("Queue delay", formatMs(longest), (surface, x) =>
      drawBars(surface, x, tracks, [{ color: "stolen", values: delays ?? [] }], longest),
    );
    return [...(most ? [{ ...size, detail: starved.length ? "starved" : undefined }] : []), ...(delays ? [queue] : [])];
  });
}

function poolFacts({ threads, blockedThreads, queueDelayMs }: PoolTrack, bucket: number): string[] {
  const [count, blocked, delay] = [threads, blockedThreads, queueDelayMs].map((values) => values?.[bucket] ?? null);
  return [
    typeof count === "number" && `Threads: ${formatCount(count)}`,
    typeof blocked === "number" && `Blocked on average: ${blocked.toFixed(1)}`,
    typeof delay === "number" && `Longest wait in the queue: ${formatMs(delay)}`,
  ].filter((line) => line !== false);
}

export function blockTime({ estimated, durationMs }: LoopBlock): string {
  return `${estimated ? "~" : ""}${formatMs(durationMs)}`;
}

export function blockLane(blocks: LoopBlock[], count: number, onBlock: (block: LoopBlock) => void): Lane {
  return {
    key: "blocks",
    title: "Event-loop blocks",
    detail: formatCount(count),
    height: 20,
    data: [blocks],
    draw: ({ pen, theme, width, height }, x) => {
      for (const block of blocks) {
        const left = Math.max(0, x(block.startMs));
        const length = Math.min(width, x(block.startMs + block.durationMs)) - left;
        if (length >= 0) {
          pen.fillStyle = theme.color("own");
          pen.fillRect(left, 2, Math.max(1.5, length - 1), height - 4);
          pen.fillStyle = theme.color("frame-text");
          fillFitted(pen, block.function?.shortName ?? "", left + 3, height / 2, length - 6);
        }
      }
    },
    find: (ms, msPerPixel) => {
      const within = (reach: number) =>
        blocks.find(({ startMs, durationMs }) => startMs - reach <= ms && ms <= startMs + durationMs + reach);
      const block = within(0) ?? within(REACH_PIXELS * msPerPixel);
      const line = block && [`Blocked for ${blockTime(block)}`, block.function?.shortName].filter(Boolean).join(" · ");
      return block && line ? { lines: [line], onClick: () => onBlock(block) } : null;
    },
  };
}
