import fc from "fast-check";
import { expect, test } from "vitest";
import { html, serialise } from "../../../../lib/views/html/html.ts";
import { repository } from "../../../../lib/views/web/parts.ts";

test("no value can leave its attribute or its text, or hide a character", () => {
  const unit = fc.oneof(
    fc.constantFrom(..."<>&\"'\n\0\u202e\u2066\ud800"),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const markup = serialise(html`<p title="${text}">${[text, [html`${text}`]]}</p>`);
      expect(markup.replace(/&#\d+;/g, "")).toMatch(/^<p title="[^<>&"']*">[^<>&"']*<\/p>$/);
      expect(markup).not.toMatch(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/u);
    }),
  );
});

test("zero is shown, and what is absent is not", () => {
  expect(serialise(html`${[0, false, null, undefined, ""]}`)).toBe("0");
});

test.each([
  ["https://git.example.test/a.git", "https://git.example.test/a.git"],
  ["git@git.example.test:shop/a.git", "https://git.example.test/shop/a.git"],
  ["https://user@git.example.test/a?b#c", "https://git.example.test/a"],
  ["javascript://git.example.test/%0Aalert(1)", undefined],
  ["oci://registry.example.test/chart", undefined],
  ["//other.test", undefined],
])("the repository %s links to %s", (url, address) => {
  expect(/href="([^"]*)"/.exec(serialise(repository(url)))?.[1]).toBe(address);
});

test.each(["javascript:alert(1)", " JavaScript:alert(1)", "data:text/html,a"])(
  "%s is no link's scheme",
  (url) => {
    expect(serialise(repository(url))).not.toMatch(/href="(?!https:)/);
  },
);
