import { diffChars } from "diff";

/** The choice that takes the fewest edits to get from `word`. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  const distances = choices.map((choice) => editDistance(word.slice(0, 100).toLowerCase(), choice));
  return choices[distances.indexOf(Math.min(...distances))];
}

/** How many characters must be inserted or deleted. */
function editDistance(from: string, to: string): number {
  return diffChars(from, to).reduce((sum, part) => sum + (part.added || part.removed ? part.count : 0), 0);
}
