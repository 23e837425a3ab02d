// Finds objects' names in a text, such as `--config=shop/settings-5t6b8c2d4f`.

/** A run of the characters that a name may have. */
const WORD = /[a-z\d][a-z\d.-]*/g;

/** A file's extension or a full stop may follow a name. A hash has no dot. */
function nameAtStartOf(word: string, names: Pick<ReadonlySet<string>, "has">): string | undefined {
  const dot = word.indexOf(".", word.lastIndexOf("-"));
  const name = dot === -1 ? word : word.slice(0, dot);
  return names.has(name) ? name : undefined;
}

export function namesIn(text: string, names: ReadonlySet<string>): string[] {
  return (text.match(WORD) ?? []).flatMap((word) => nameAtStartOf(word, names) ?? []);
}

export function withNamesReplaced(text: string, names: ReadonlyMap<string, string>): string {
  return text.replace(WORD, (word) => {
    const name = nameAtStartOf(word, names);
    return name ? names.get(name) + word.slice(name.length) : word;
  });
}
