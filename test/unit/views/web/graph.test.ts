import fc from "fast-check";
import { expect, test } from "vitest";
import { serialise } from "../../../../lib/views/html/html.ts";
import { graphPicture } from "../../../../lib/views/web/dependencies.ts";

const object = (index) => ({ key: `${index}`, kind: "Thing", name: "n".repeat(1 + 3 * index), held: false });
const index = fc.nat(15);
const pairs = fc.array(
  fc.tuple(index, index).filter(([a, b]) => a !== b),
  { minLength: 1, maxLength: 60, size: "max" },
);

test("any graph is drawn with every object and arrow, and its boxes lie apart and inside the picture", () => {
  const property = fc.property(pairs, (all) => {
    const inputs = all.map((pair) => ({
      from: object(Math.min(...pair)),
      to: object(Math.max(...pair)),
      edge: { output: "host" },
      state: "waiting",
    }));
    const pictures = serialise(graphPicture(inputs)).split("<svg").slice(1);
    expect(pictures).toHaveLength(2);
    for (const picture of pictures) {
      expect(picture).not.toContain("NaN");
      expect(picture.match(/<polygon points="[^"]/g)).toHaveLength(
        new Set(inputs.map(({ from, to }) => `${from.key} ${to.key}`)).size,
      );
      const [width, height] = /width="(\d+)" height="(\d+)"/.exec(picture).slice(1).map(Number);
      const boxes = [
        ...picture.matchAll(/translate\((.+?),(.+?)\)">\n<rect width="(.+?)" height="(.+?)"/g),
      ].map((match) => match.slice(1).map(Number));
      expect(boxes).toHaveLength(new Set(all.flat()).size);
      for (const [x, y, w, h] of boxes) {
        expect(x >= 0 && y >= 0 && x + w <= width && y + h <= height).toBe(true);
        expect(boxes.filter(([a, b, c, d]) => a < x + w && x < a + c && b < y + h && y < b + d)).toHaveLength(
          1,
        );
      }
    }
  });
  // Layout is slow.
  fc.assert(property, { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 10) });
});
