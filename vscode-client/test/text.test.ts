import { expect, test } from "vitest";
import { escapeHtml, makeNamesPrintable, plain, plainMessage, printable } from "../src/text";

test.each([
  ["a\tb\r\n", "a\\tb\\r\\n"],
  ["\0\x1b[2J\x85", "\\x00\\x1b[2J\\x85"],
  ["exe.\u202etxt\u2028", "exe.\\u202etxt\\u2028"],
  ["half \ud83d", "half \\ud83d"],
  ["größe 大 😀 C:\\new", "größe 大 😀 C:\\new"],
])("%j is printed as %j", (text, printed) => {
  expect(printable(text)).toBe(printed);
});

test("names are made printable at any depth, but not what goes back to the server", () => {
  const reply = { rows: [{ name: "a\n", caller: { path: "b\t" }, id: 1 }, null], kinds: [{ name: "c\n" }] };
  makeNamesPrintable(reply);
  expect(reply).toEqual({
    rows: [{ name: "a\\n", caller: { path: "b\\t" }, id: 1 }, null],
    kinds: [{ name: "c\n" }],
  });
});

test("a name becomes no icon and no link, and reads the same", () => {
  expect(plain("$(bug) [x](command:quit) f(int)")).toBe("$\u200b(bug) [x]\u200b(command:quit) f(int)");
});

test("a notification is one paragraph", () => {
  expect(plainMessage("one\r\ntwo\n$(three)")).toBe("one two $\u200b(three)");
});

test("HTML is escaped for text and for attributes", () => {
  expect(escapeHtml(`<a b="c" d='&lt;'>`)).toBe("&#60;a b=&#34;c&#34; d=&#39;&#38;lt;&#39;&#62;");
});
