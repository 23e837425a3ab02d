import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import { remember } from "../../base/concurrency.ts";
import type { Inspected } from "../../service/queries/web/application.ts";
import type {
  Dependencies,
  GraphInput,
  GraphObject,
  InputState,
} from "../../service/queries/web/dependencies.ts";
import type { View } from "../html/document.ts";
import {
  amount,
  amountOf,
  aside,
  badge,
  code,
  empty,
  fieldPath,
  notice,
  quiet,
  section,
  type Tone,
  table,
} from "../html/elements.ts";
import { type Content, type Html, html, joined } from "../html/html.ts";
import { clip, visible } from "../plan/abbreviate.ts";
import { inApplication } from "./application-frame.ts";
import { objectLink, pager } from "./parts.ts";

const MEANINGS: Readonly<Record<string, string>> = {
  unconfirmed: "met by a value that a review proposed, and that none has shown stored",
  unknown: "only a sync reads it, and none has for this revision",
};

export function dependenciesView(inspected: Inspected, { inputs, unmet, held }: Dependencies): View {
  if (inputs.total === 0)
    return inApplication(
      inspected,
      "dependencies",
      empty("No object takes a value from another, or waits for one."),
    );
  const part =
    inputs.pages > 1 ? " The picture shows this page's inputs; those that are not met come first." : "";
  return inApplication(
    inspected,
    "dependencies",
    unmet > 0 &&
      notice(
        "warning",
        `Not met: ${amount(unmet)} of ${amountOf(inputs.total, "input")}.`,
        `That holds ${amountOf(held, "object")}. A held object is neither created nor updated.`,
      ),
    staleSection(inspected),
    graphPicture(inputs.items),
    html`<p>${quiet(`An arrow leads from a source to the object that takes its value. It is dashed unless the input is met.${part}`)}</p>`,
    section(
      "Inputs",
      table("Inputs", inputs.items, {
        Object: ({ to, edge }) => [
          objectLink(to),
          aside(joined(edge.to.fieldPaths.map(fieldPath), html`<br>`)),
        ],
        Takes: ({ edge }) => code(edge.output),
        From: ({ from, edge }) => [
          objectLink(from),
          edge.from.fieldPath && aside(fieldPath(edge.from.fieldPath)),
        ],
        State: ({ state, reasons }) => [
          badge(INPUT_TONES[state], state),
          [...reasons, MEANINGS[state]].map((reason) => reason && aside(reason)),
        ],
      }),
    ),
    pager(inputs, { application: inspected.summary.name }),
  );
}

function staleSection({ objectStatuses }: Inspected): Content {
  const rows = objectStatuses.flatMap(({ object, stale }) => (stale ? { object, ...stale } : []));
  return (
    rows.length > 0 &&
    section(
      "Stale inputs",
      html`<p>${quiet("These objects lack the present value of an input.")}</p>`,
      table("Stale inputs", rows.slice(0, STALE_SHOWN), {
        Object: ({ object, to }) => [
          objectLink(object),
          aside(joined(to.fieldPaths.map(fieldPath), html`<br>`)),
        ],
        Remedy: ({ remedy }) => code(remedy),
      }),
    )
  );
}

const STALE_SHOWN = 100;

const INPUT_TONES: Record<InputState, Tone> = {
  invalid: "bad",
  waiting: "warning",
  unreadable: "warning",
  unknown: "info",
  unconfirmed: "info",
  met: "quiet",
};

// The server cannot measure text, so the picture's font is monospace. These are its pixels.
const CHARACTER = 7.3;
const LINE = 16;
const PADDING = 10;
const ARROWHEAD = 8;
const MAX_CHARACTERS = 32;

const SHAPES = {
  broad: { rankdir: "LR", nodesep: 24, ranksep: 56 },
  tall: { rankdir: "TB", nodesep: 8, ranksep: 28 },
} as const;

const short = (text: string) => clip(visible(text), MAX_CHARACTERS);
const widthOf = (lines: readonly string[]) => Math.max(...lines.map(({ length }) => length)) * CHARACTER;
const at = ({ x, y }: Point) => `${x.toFixed(1)},${y.toFixed(1)}`;

/** Several inputs between two objects are one arrow, in the state of the worst. */
type Arrow = { readonly worst: GraphInput; count: number };

/** `inputs` must be sorted with the worst state first. The caller also shows the same facts as text. */
export function graphPicture(inputs: readonly GraphInput[]): Html {
  const objects = new Map(inputs.flatMap(({ from, to }) => [from, to]).map((object) => [object.key, object]));
  const arrows = new Map<string, Arrow>();
  for (const input of inputs)
    remember(arrows, JSON.stringify([input.from.key, input.to.key]), () => ({ worst: input, count: 0 }))
      .count++;
  // The style sheet shows the shape that suits the screen. A picture that is too wide scrolls, by keyboard too.
  return html`<div class="picture" tabindex="0" role="group" aria-label="Dependency graph">
    ${(["broad", "tall"] as const).map((shape) => draw([...objects.values()], [...arrows.values()], shape))}
  </div>`;
}

function draw(objects: readonly GraphObject[], arrows: readonly Arrow[], shape: keyof typeof SHAPES): Html {
  // dagre writes the positions into the labels that it is given.
  const whole: GraphLabel = { ...SHAPES[shape], marginx: 4, marginy: 8 };
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph(whole);
  const boxes = objects.map((object) => {
    const lines = boxLines(object);
    const place: NodeLabel = { width: widthOf(lines) + 2 * PADDING, height: lines.length * LINE + PADDING };
    graph.setNode(object.key, place);
    return { object, lines, place };
  });
  const links = arrows.map(({ worst: { from, to, edge, state }, count }) => {
    const lines = [
      short(edge.output) + (count > 1 ? ` +${count - 1}` : ""),
      ...(state === "met" ? [] : [state]),
    ];
    const place: EdgeLabel = {
      width: widthOf(lines),
      height: lines.length * LINE,
      labelpos: "l",
      labeloffset: 6,
    };
    graph.setEdge(from.key, to.key, place);
    return { state, lines, place };
  });
  layout(graph);

  const label = `${amountOf(objects.length, "object")} and the values that flow between them. The table below has the same.`;
  const [width, height] = [whole.width, whole.height].map((length = 0) => Math.ceil(length));
  return html`<svg class="${shape}" role="img" aria-label="${label}" width="${width}" height="${height}">
    ${links.map(({ state, lines, place }) => drawArrow(state, lines, place))}
    ${boxes.map(({ object, lines, place }) => drawBox(object, lines, place))}
  </svg>`;
}

function boxLines({ kind, namespace, name, held }: GraphObject): string[] {
  return [`${short(kind)}${held ? " (held)" : ""}`, short(namespace ? `${namespace}/${name}` : name)];
}

function drawBox(
  { held }: GraphObject,
  [kind, name]: readonly string[],
  { x = 0, y = 0, width, height }: NodeLabel,
): Html {
  return html`<g class="${held && "warning unmet"}" transform="translate(${at({ x: x - width / 2, y: y - height / 2 })})">
    <rect width="${width.toFixed(1)}" height="${height}" rx="6"/>
    <text class="kind" x="${PADDING}" y="${LINE + 1}">${kind}</text>
    <text class="name" x="${PADDING}" y="${2 * LINE + 1}">${name}</text>
  </g>`;
}

function drawArrow(
  state: InputState,
  lines: readonly string[],
  { points = [], x = 0, y = 0 }: EdgeLabel,
): Html {
  const top = y - (lines.length * LINE) / 2 - 4;
  const texts = lines.map(
    (line, index) =>
      html`<text x="${x.toFixed(1)}" y="${(top + (index + 1) * LINE).toFixed(1)}" text-anchor="middle">${line}</text>`,
  );
  return html`<g class="${INPUT_TONES[state]}${state !== "met" && state !== "unconfirmed" && " unmet"}">
    <path d="M${points.map(at).join("L")}"/><polygon points="${arrowhead(points)}"/>${texts}
  </g>`;
}

function arrowhead(points: readonly Point[]): string {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return "";
  const back = Math.atan2(before.y - tip.y, before.x - tip.x);
  const barb = (turn: number) => ({
    x: tip.x + ARROWHEAD * Math.cos(back + turn),
    y: tip.y + ARROWHEAD * Math.sin(back + turn),
  });
  return [tip, barb(0.45), barb(-0.45)].map(at).join(" ");
}
