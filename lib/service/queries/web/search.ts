/** Whether every word of `search` is somewhere in the texts, whatever its case. */
export function searchFor(search = ""): (texts: readonly (string | null | undefined)[]) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  return (texts) => {
    const whole = texts.join(" ").toLowerCase();
    return words.every((word) => whole.includes(word));
  };
}
