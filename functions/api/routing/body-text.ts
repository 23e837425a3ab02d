import { invalidInput } from "../../../lib/base/failure.ts";
import { countLines, decodeText } from "../../../lib/kube/yaml/text.ts";
import type { Request } from "../../http.ts";

/** API Gateway reads a body of a textual content type as UTF-8, and puts U+FFFD for the bytes that are not. */
export function bodyText({ body, cameAsText }: Request): string {
  const lost = cameAsText ? body.indexOf("\ufffd") : -1;
  if (lost === -1) return decodeText(body, "body");
  const line = countLines(body.toString("latin1"), lost) + 1;
  throw invalidInput(
    `body:${line}: the text is not valid UTF-8; save it as UTF-8, or send UTF-16 as application/octet-stream`,
  );
}
