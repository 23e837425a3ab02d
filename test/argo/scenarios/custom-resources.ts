import { gadget, gadgetDefinition, options } from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const text = { type: "string" };
const fields = (properties: Record<string, unknown>) => ({ type: "object", properties });
const keyedRoutes = fields({
  routes: {
    type: "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
    items: {
      ...fields({ name: text, host: text, weight: { type: "integer", default: 1 } }),
      required: ["name"],
    },
  },
});

export const customResources: Theme = {
  "custom-keyed-list-is-replaced": ({ name, to }) => [
    gadgetDefinition(name, keyedRoutes),
    gadget(name, {
      routes: to([{ name: "a", weight: 5 }, { name: "b" }], [{ name: "a" }, { name: "c", host: "c" }]),
    }),
  ],
  "custom-nested-null": ({ name, to }) => [
    gadgetDefinition(name),
    gadget(name, { tls: { issuer: "ca", renew: to({ days: 30 }, null) } }),
  ],
  "custom-field-returns-to-default": ({ name, removed }) => [
    gadgetDefinition(name, fields({ size: text, tier: { ...text, default: "basic" } })),
    gadget(name, { size: "s", tier: removed("gold") }),
  ],
  "custom-rule-forbids-the-change": ({ name, to }) => [
    gadgetDefinition(
      name,
      fields({ region: { ...text, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] } }),
    ),
    gadget(name, { region: to("north", "south") }),
  ],
  "custom-rule-with-force": ({ name, to }) => [
    gadgetDefinition(
      name,
      fields({ region: { ...text, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] } }),
    ),
    gadget(name, { region: to("north", "south") }, options("Force=true")),
  ],
  "custom-value-outside-its-enum": ({ name, to }) => [
    gadgetDefinition(name, fields({ size: { ...text, enum: ["s", "m"] } })),
    gadget(name, { size: to("s", "xl") }),
  ],
  "custom-map-emptied-server-side": ({ name, to }) => [
    gadgetDefinition(name, fields({ size: text, tags: { type: "object", additionalProperties: text } })),
    gadget(name, { size: "s", tags: to({ a: "1" }, {}) }, options("ServerSideApply=true")),
  ],
  "custom-kind-arrives-with-its-crd": ({ name, added, trigger }) => [
    trigger,
    added(gadgetDefinition(name)),
    added(gadget(name, { size: "s" })),
  ],
  "custom-kind-leaves-with-its-crd": ({ name, removed, trigger }) => [
    trigger,
    removed(gadgetDefinition(name)),
    removed(gadget(name, { size: "s" })),
  ],
  "custom-cluster-scope-ignores-namespace": ({ name, to }) => [
    gadgetDefinition(name, undefined, "Cluster"),
    gadget(name, { size: to("s", "m") }, { namespace: to(name, `${name}-b`) }),
  ],
};
