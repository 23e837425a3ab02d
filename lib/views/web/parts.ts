import { describeObject } from "../../kube/manifest.ts";
import type { Position } from "../../service/queries/web/paging.ts";
import { shortRevision } from "../common/text.ts";
import { clip } from "../plan/abbreviate.ts";
import { addressOf, type Query, repositoryAddress, withQuery } from "./addresses.ts";
import { type Content, type Html, html, joined } from "./html.ts";

// Shared page elements. A tone only repeats what the text says, so no information depends on colour.

export type Tone = "good" | "warning" | "bad" | "info" | "quiet";

// Keeps a page of the longest names within Lambda's reply.
const CODE_WIDTH = 600;
const UNBROKEN_WIDTH = 18;

export const amount = (count: number) => count.toLocaleString("en-US");

export const amountOf = (count: number, noun: string) => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function code(text: string): Html {
  return html`<code${text.length <= UNBROKEN_WIDTH && html` class="unbroken"`}>${clip(text, CODE_WIDTH)}</code>`;
}

/** A long path may wrap between its steps. */
export function fieldPath(path: string): Html {
  if (path.length <= UNBROKEN_WIDTH) return code(path);
  return html`<code>${joined(clip(path, CODE_WIDTH).split(/(?=[.[])/), html`<wbr>`)}</code>`;
}

export const quiet = (content: Content) => html`<span class="quiet">${content}</span>`;

/** A second line in a cell. */
export const aside = (content: Content) => html`<small>${content}</small>`;

export const badge = (tone: Tone, text: string) => html`<span class="badge ${tone}">${text}</span>`;

export const link = (address: string, content: Content) => html`<a href="${address}">${content}</a>`;

export function commit(revision: string): Html {
  const short = shortRevision(revision);
  return short === revision ? code(revision) : html`<code title="${revision}">${short}</code>`;
}

export const commits = (revisions: readonly string[]) => joined(revisions.map(commit), ", ");

export function time(iso: string): Html {
  return html`<time datetime="${iso}">${iso.slice(0, 16).replace("T", " ")} UTC</time>`;
}

/** A tool's message, with its line breaks. */
export function message(text: string): Html {
  return html`<div class="message">${joined(text.trim().split(/\r?\n/), html`<br>`)}</div>`;
}

export function repository(url: string): Html {
  const address = repositoryAddress(url);
  const text = clip(url, CODE_WIDTH);
  return address ? html`<a href="${address}" rel="noreferrer">${text}</a>` : html`${text}`;
}

/** Drops the default namespace, `argocd`, which most applications are in. */
export const applicationName = (id: string) => id.replace(/^argocd\//, "");

export const applicationLink = (id: string) =>
  link(addressOf("application", { application: id }), applicationName(id));

type Linkable = Parameters<typeof describeObject>[0] & { readonly id?: string };

export function objectLink(object: Linkable): Content {
  const text = clip(describeObject(object), CODE_WIDTH);
  return object.id ? link(addressOf("object", { id: object.id }), text) : text;
}

export function notice(tone: Tone, title: Content, ...content: readonly Content[]): Html {
  return html`<div class="notice ${tone}"><strong>${title}</strong> ${content}</div>`;
}

export const empty = (content: Content) => html`<p class="empty">${content}</p>`;

export function section(title: string, ...content: readonly Content[]): Html {
  return html`<section><h2>${title}</h2>${content}</section>`;
}

/** Terms without a value are left out. */
export function facts(terms: Readonly<Record<string, Content>>): Html {
  const items = Object.entries(terms).map(
    ([term, value]) => value && html`<div><dt>${term}</dt><dd>${value}</dd></div>`,
  );
  return html`<dl class="facts">${items}</dl>`;
}

/** The first column names its row. On a narrow screen each row is stacked, and its cells show their `data-label`. */
export function table<Row>(
  label: string,
  rows: readonly Row[],
  columns: Readonly<Record<string, (row: Row) => Content>>,
): Html {
  const cellsOf = (row: Row) =>
    Object.entries(columns).map(([heading, cell], index) =>
      index === 0
        ? html`<th scope="row">${cell(row)}</th>`
        : html`<td data-label="${heading}"><div>${cell(row)}</div></td>`,
    );
  return html`<table aria-label="${label}">
    <thead><tr>${Object.keys(columns).map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${cellsOf(row)}</tr>`)}</tbody>
  </table>`;
}

/** `query` is what the other pages have in common with this one. */
export function pager({ page, pages }: Position, query: Query): Content {
  const to = (target: number, text: string) =>
    target !== page && target >= 1 && target <= pages && link(withQuery({ ...query, page: target }), text);
  return (
    pages > 1 &&
    html`<nav class="pager" aria-label="Pages">
      <span>Page ${amount(page)} of ${amount(pages)}</span>
      ${[to(1, "First"), to(page - 1, "Previous"), to(page + 1, "Next"), to(pages, "Last")]}
    </nav>`
  );
}

export function searchBox(value: string | undefined, hint: string): Html {
  return html`<label class="wide">Search
    <input type="search" name="search" value="${value}" placeholder="${hint}" spellcheck="false" autocapitalize="off">
  </label>`;
}

export function hiddenField(name: string, value: string | undefined): Content {
  return value && html`<input type="hidden" name="${name}" value="${value}">`;
}
