/** Builds the page. Strings become text nodes, so nothing from a trace is ever read as HTML. */

type Child = Node | string | null | undefined | false;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) {
    made.className = className;
  }
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => !!child));
}

export function button(label: string, onClick: () => void, className = ""): HTMLButtonElement {
  const made = element("button", className, label);
  made.addEventListener("click", onClick);
  return made;
}

/** A line does not break inside a flag. */
export function command(text: string, className = ""): HTMLElement {
  const parts = text.split(/(--[\w-]+)/).map((part, at) => (at % 2 ? element("span", "flag", part) : part));
  return element("code", className, ...parts);
}

/** With the commands that stand between backticks as code. */
export function sentence(text: string): Child[] {
  return text
    .split(/(?<=^|[\s(])`([^`]+)`(?=$|[\s.,;:)])/)
    .map((part, at) => (at % 2 ? command(part) : part));
}

const tooltip = element("div", "tooltip");

/** Below the pointer, or above it where the window ends. */
export function showTooltip({ clientX, clientY }: MouseEvent, ...lines: Child[]): void {
  fill(tooltip, ...lines);
  document.body.append(tooltip);
  const { width, height } = tooltip.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 12, clientWidth - width - 4))}px`;
  tooltip.style.top = `${clientY + 20 + height > clientHeight ? clientY - 12 - height : clientY + 20}px`;
}

export function hideTooltip(): void {
  tooltip.remove();
}
