/** What a reader sees of some markup. Tags inside a line, such as those of a changed word, leave no trace. */
export const textIn = (markup) =>
  markup
    .replace(/<details class="gap"><summary>[^<]*/g, "")
    .replace(/<\/(?:div|p|li|h\d|t[dh]|dd|dt)>/g, "\n")
    .replace(/<[^>]*>/g, "")
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** The lines of a plan's details, each after its sign. A removed word is in [brackets], and an added one in {braces}. */
export const linesIn = (markup) =>
  [...markup.matchAll(/<div class="line [^"]*"><span>([^<]*)<\/span><div>(.*?)<\/div>/gs)].map(
    ([, sign, line]) =>
      `${sign || " "} ${textIn(line.replace(/<del>(.*?)<\/del>/g, "[$1]").replace(/<ins>(.*?)<\/ins>/g, "{$1}"))}`,
  );
