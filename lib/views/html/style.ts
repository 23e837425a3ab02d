import { html } from "./html.ts";

/** The colours and the elements of every page. */
export const BASE_STYLE = html`
  :root {
    color-scheme: light dark;
    --page: #f6f7f9; --card: #fff; --band: #f0f2f5; --rule: #d9dee5; --edge: #7a8492;
    --text: #1b222c; --quiet: #556070; --link: #1558b8;
    --good: #17663a; --good-back: #e5f5ea; --warning: #7a4d00; --warning-back: #fdf3d7;
    --bad: #ad1f28; --bad-back: #fdebec; --info: #1558b8; --info-back: #e7f0fd;
    --good-word: #b0e6c1; --bad-word: #fbc0c4;
    --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
  }
  @media screen and (prefers-color-scheme: dark) {
    :root {
      --page: #0f1318; --card: #171c23; --band: #1e252e; --rule: #2f3844; --edge: #7d8896;
      --text: #e3e8ee; --quiet: #9fabb9; --link: #85b6ff;
      --good: #74d497; --good-back: #142b1e; --warning: #ecc263; --warning-back: #30270f;
      --bad: #ff9a9e; --bad-back: #381a1d; --info: #85b6ff; --info-back: #16263d;
      --good-word: #1f5a35; --bad-word: #74262d;
    }
  }
  .good { --tone: var(--good); --back: var(--good-back) }
  .warning { --tone: var(--warning); --back: var(--warning-back) }
  .bad { --tone: var(--bad); --back: var(--bad-back) }
  .info { --tone: var(--info); --back: var(--info-back) }
  .quiet { --tone: var(--quiet); --back: var(--band); color: var(--quiet) }

  * { box-sizing: border-box }
  body {
    margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
    font: .875rem/1.5 system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif;
  }
  header { background: var(--card); border-bottom: 1px solid var(--rule) }
  header > div, main { max-width: 78rem; margin: 0 auto; padding: .5rem 1.5rem }
  header > div { display: flex; align-items: center; justify-content: space-between; min-height: 3.1rem }
  main { padding-block: 1.25rem 3rem }
  h1 { font-size: 1.45rem; line-height: 1.25; margin: 0 }
  h2 { font-size: 1rem; margin: 1.75rem 0 .5rem }
  p { margin: .5rem 0 }
  a { color: var(--link); text-underline-offset: .15em }
  th a, nav a { text-decoration: none }
  a:hover { text-decoration: underline }
  code { font: .8125rem/1.5 var(--mono); unicode-bidi: isolate }
  small { display: block; font-size: .8125rem; font-weight: 400; color: var(--quiet) }
  time, code[title], .unbroken { white-space: nowrap }
  :focus-visible { outline: 2px solid var(--link); outline-offset: 2px }
  main:focus-visible { outline: 0 }
  .skip { position: absolute; top: -4rem; left: .5rem; padding: .6rem 1rem; background: var(--card) }
  .skip:focus { top: .3rem }
  .brand { display: flex; gap: .45rem; align-items: center; font-size: 1rem; font-weight: 700 }
  .brand, .brand:hover { color: inherit; text-decoration: none }
  .brand svg { width: 1.25rem; fill: var(--link) }
  .title { display: flex; flex-wrap: wrap; gap: .3rem .5rem; align-items: center; margin-bottom: .75rem }
  .title h1 { margin-right: .25rem }

  table, .card, .facts, .empty, .picture, .counts a {
    background: var(--card); border: 1px solid var(--rule); border-radius: 8px;
  }
  .empty { padding: .75rem; color: var(--quiet) }
  .badge {
    display: inline-block; padding: 0 .5rem; border: 1px solid transparent; border-radius: 1rem;
    font-size: .75rem; line-height: 1.25rem; font-weight: 600; white-space: nowrap;
    color: var(--tone); background: var(--back);
  }
  .notice {
    margin: .5rem 0; padding: .55rem .75rem; background: var(--back);
    border-left: 3px solid var(--tone); border-radius: 4px;
  }
  .notice.quiet { color: inherit }
  .notice > strong { color: var(--tone) }
  .notice ul { margin: .25rem 0 0; padding-left: 1.1rem }
  .facts { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin: 1rem 0; padding: .75rem }
  dt { font-size: .8125rem; color: var(--quiet) }
  dd { margin: 0 }

  .pager, .contents { display: flex; flex-wrap: wrap; gap: .4rem; align-items: center; margin: .75rem 0 }
  .pager a, .contents a { padding: .3rem .6rem; background: var(--card); border: 1px solid var(--rule); border-radius: 6px }

  table { width: 100%; border-spacing: 0 }
  th, td { padding: .45rem .75rem; text-align: left; vertical-align: baseline }
  thead th { font-size: .75rem; color: var(--quiet); white-space: nowrap }
  tbody th { font-weight: 600 }
  tbody th code { font-weight: 400 }
  tbody tr > * { min-width: 7.5rem; max-width: 32rem; border-top: 1px solid var(--rule) }

  summary { cursor: pointer; color: var(--link) }

  @media (max-width: 56rem) {
    header > div, main { padding-inline: .75rem }
    table, tbody, tr, tbody th { display: block }
    thead, td:has(> div:empty) { display: none }
    tr { padding: .5rem .75rem }
    tr + tr { border-top: 1px solid var(--rule) }
    tbody tr > * { max-width: none; padding: .05rem 0; border: 0 }
    td { display: grid; grid-template-columns: 5.5rem minmax(0, 1fr); align-items: baseline }
    td::before { content: attr(data-label); font-size: .8125rem; color: var(--quiet) }
    .facts { column-gap: 1.5rem }
  }
`;
