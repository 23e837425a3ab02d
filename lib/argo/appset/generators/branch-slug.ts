import { slugify } from "../../../gotemplate/functions/argo.ts";

/** This limit leaves 13 characters of a DNS label for the rest of a name. */
const MAX_LENGTH = 50;

/** Letters that are more than an ASCII letter with accents, as `letter:spelling`. */
const SPELLINGS = [
  "ß:ss æ:ae œ:oe ø:o ð:d đ:d þ:th ħ:h ı:i ĸ:k ł:l ŀ:l ŋ:ng ŧ:t ƒ:f",
  "α:a β:b γ:g δ:d ε:e ζ:z η:e θ:th ι:i κ:k λ:l μ:m ν:n ξ:x ο:o π:p ρ:r σ:s ς:s τ:t υ:u φ:ph χ:kh ψ:ps ω:o",
  "а:a б:b в:v г:g д:d е:e ё:io ж:zh з:z и:i й:i к:k л:l м:m н:n о:o п:p р:r с:s т:t у:u ф:f х:kh ц:ts",
  "ч:ch ш:sh щ:shch ъ: ы:y ь: э:e ю:iu я:ia є:ie і:i ї:yi ґ:g ў:u ђ:dj ј:j љ:lj њ:nj ћ:tsh џ:dzh",
  `&:and @:at ": ': ’:`,
];

let spellings: ReadonlyMap<string, string> | undefined;

function spell(character: string): string {
  spellings ??= new Map(
    SPELLINGS.flatMap((line) => line.split(" ")).map((pair) => [pair.charAt(0), pair.slice(2)]),
  );
  const table = spellings;
  // Emoji lie beyond the basic plane, and Argo CD drops them without leaving a dash.
  if (character.length > 1) return "";
  const parts = [...character.normalize("NFKD").replace(/\p{M}/gu, "")];
  return table.get(character) ?? parts.map((part) => table.get(part) ?? part).join("");
}

/** A branch's name as part of a DNS label: `Füße_&_Hände` gives `fusse-and-hande`. */
export function branchSlug(branch: string): string {
  const latin = [...branch.toLowerCase()].map(spell).join("").toLowerCase();
  return slugify(latin.replace(/[^a-z\d]+/g, "-"), MAX_LENGTH, true);
}
