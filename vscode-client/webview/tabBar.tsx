/** The names of the tabs, which the arrow keys step through. */
import type { Tab } from "../src/view/messages";
import { handleKey } from "./windowing";

export const TABS: [Tab, string][] = [
  ["findings", "Findings"],
  ["flame", "Flame graph"],
  ["requests", "Requests"],
  ["blocks", "Event loop"],
  ["compare", "Compare"],
  ["gc", "GC"],
  ["io", "File I/O"],
  ["events", "Events"],
  ["notes", "Notes"],
];

interface TabBarProps {
  tabs: typeof TABS;
  tab: Tab;
  badges: Partial<Record<Tab, string | number | null>>;
  onChange: (tab: Tab) => void;
}

export function TabBar({ tabs, tab, badges, onChange }: TabBarProps) {
  const step = (by: number) => () => {
    const [next] = tabs.at((tabs.findIndex(([id]) => id === tab) + by) % tabs.length) ?? [tab];
    onChange(next);
    document.getElementById(`tab-${next}`)?.focus();
  };
  return (
    <nav role="tablist" onKeyDown={(event) => handleKey(event, { ArrowLeft: step(-1), ArrowRight: step(1) })}>
      {tabs.map(([id, title]) => (
        <button
          id={`tab-${id}`}
          role="tab"
          aria-selected={id === tab}
          tabIndex={id === tab ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {title}
          {!!badges[id] && <span class="badge">{badges[id]}</span>}
        </button>
      ))}
    </nav>
  );
}
