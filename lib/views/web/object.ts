import type { BlamedField } from "../../guard/blame.ts";
import type { Blame } from "../../service/queries/blame.ts";
import { pageOf } from "../../service/queries/web/paging.ts";
import { blameNotes } from "../blame.ts";
import { tabLink, trail } from "./application-frame.ts";
import type { View } from "./document.ts";
import { type Content, html, joined } from "./html.ts";
import {
  amount,
  applicationLink,
  aside,
  badge,
  code,
  commit,
  facts,
  fieldPath,
  notice,
  pager,
  quiet,
  repository,
  table,
} from "./parts.ts";
import { causeOf } from "./states.ts";

const PAGE_FIELDS = 300;

/** An object with each field's owners. Drifted fields come first. */
export function objectView(blame: Blame, { id, page }: { readonly id: string; readonly page: number }): View {
  const { object, cluster, application, fields, deleted } = blame;
  const ordered = fields.toSorted((a, b) => Number(!!b.differs) - Number(!!a.differs));
  const rows = pageOf(ordered, page, PAGE_FIELDS);
  const ofGit = fields.filter(({ git }) => git).length;
  return {
    title: object,
    content: html`${trail(applicationLink(application), tabLink("objects", application))}
      <div class="title"><h1>${object}</h1>${deleted && badge("bad", "Deleted")}</div>
      ${facts({
        Cluster: cluster,
        Repository: repository(blame.repository),
        "Fields that Git owns": amount(ofGit),
        "Other fields": blame.restsOn === "git" ? "unknown" : amount(fields.length - ofGit),
      })}
      ${notice("quiet", "What this rests on.", blameNotes(blame).join(" "))}
      ${table("Fields", rows.items, {
        Field: ({ path }) => fieldPath(path),
        Value: valueIn,
        Owner: ownerOf,
        Managers: ({ managers }) => joined(managers.map(code), html`<br>`),
      })}
      ${pager(rows, { id })}`,
  };
}

function valueIn({ git, differs }: BlamedField): Content {
  return [
    git && code(git.value),
    differs && [
      " ",
      badge("warning", "Differs"),
      aside([`The cluster has ${differs.value ?? "something else"}, `, causeOf(differs)]),
    ],
  ];
}

function ownerOf({ git, isInput }: BlamedField): Content {
  if (!git) return quiet("Not in Git");
  return html`${isInput ? "A data input" : "Git"} at ${commit(git.commit)}
    ${aside([git.file, git.values && html`, with values at ${commit(git.values.commit)}`])}`;
}
