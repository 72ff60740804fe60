/** Shortens names so that they stay distinct. Overloads differ only at the end, which a cut name loses first. */

/** `Cart.Add(int, string)` beside `Cart.Add(int, long)` is `Cart.`, `Add(`, `int, ` and `string)`. */
export interface Overload {
  owner: string;
  method: string;
  shared: string;
  distinct: string;
}

/** A leading type or module. */
const OWNER = /^(?:[^!( ]+!|[^.!( ]+\.)(?=.)/;

/** Neighbours often share their type or module, so that is the first thing to go, unless it tells them apart. */
export function briefNamesOf(names: string[]): string[] {
  const owners = new Map<string, Set<string>>();
  const briefs = names.map((name) => {
    const brief = name.replace(OWNER, "");
    owners.set(brief, (owners.get(brief) ?? new Set<string>()).add(name));
    return [name, brief] as const;
  });
  return briefs.map(([name, brief]) => (brief === "?" || owners.get(brief)?.size !== 1 ? name : brief));
}

/** Only for the names that have an overload among these. */
export function overloadsOf(names: string[]): Map<string, Overload> {
  const families = new Map<string, string[][]>();
  for (const name of new Set(names)) {
    const head = name.slice(0, name.indexOf("(") + 1);
    if (head.length > 1) {
      const family = families.get(head) ?? [];
      family.push(name.slice(head.length).split(/(?<=, )/));
      families.set(head, family);
    }
  }
  const overloads = new Map<string, Overload>();
  for (const [head, family] of families) {
    const alike = family[0]?.findIndex((parameter, at) => family.some((other) => other[at] !== parameter)) ?? -1;
    const owner = OWNER.exec(head)?.[0] ?? "";
    for (const parameters of alike < 0 ? [] : family) {
      const [shared, distinct] = [parameters.slice(0, alike).join(""), parameters.slice(alike).join("")];
      overloads.set(head + shared + distinct, { owner, method: head.slice(owner.length), shared, distinct });
    }
  }
  return overloads;
}

/** Ever shorter spellings that all keep the distinct parameters. */
export function* spellingsOf({ method, shared, distinct }: Overload): Generator<string> {
  yield method + shared + distinct;
  const parameters = shared ? `…, ${distinct}` : distinct;
  yield method + parameters;
  for (let length = method.length - 3; length >= 2; length = Math.floor(length * 0.8)) {
    yield `${method.slice(0, length)}…(${parameters}`;
  }
  yield `(${parameters}`;
}
