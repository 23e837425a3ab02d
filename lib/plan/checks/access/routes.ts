// The hosts that an Ingress or a route serves, and through what.

import type { PointerPath } from "../../../base/field-path.ts";
import { at, type Json, listAt, own, textAt } from "../../../base/json.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { annotation, type Manifest } from "../../../kube/manifest.ts";
import { isNamedInternal } from "./load-balancers.ts";

/** Without a `name`, it is a rule for any host. `path` is where the manifest has the name. */
export type Host = { readonly name?: string; readonly path: PointerPath; readonly isGenerated?: true };

export type Route = {
  readonly hosts: readonly Host[];
  /** What carries its traffic, as in `class nginx`. */
  readonly through: string;
  /** Git says that the traffic comes from a private network. */
  readonly isInternal: boolean;
  /** Whether `*.example.test` stands for `a.b.example.test` too. */
  readonly hasDeepWildcards?: boolean;
};

const ALB = "alb.ingress.kubernetes.io";

function hostsIn(manifest: Manifest, ...path: string[]): Host[] {
  return listAt(manifest, ...path).flatMap((name, index) =>
    typeof name === "string" ? { name: name === "*" ? undefined : name, path: [...path, `${index}`] } : [],
  );
}

function ofIngress(ingress: Manifest): Route {
  const className =
    annotation(ingress, "kubernetes.io/ingress.class") ?? textAt(ingress, "spec", "ingressClassName");
  const rules = listAt(ingress, "spec", "rules");
  const hasDefault = !!(at(ingress, "spec", "defaultBackend") ?? at(ingress, "spec", "backend"));
  const hosts = rules.flatMap((rule, index) =>
    hasDefault || at(rule, "http") || at(rule, "host")
      ? { name: textAt(rule, "host") || undefined, path: ["spec", "rules", `${index}`, "host"] }
      : [],
  );
  const scheme = annotation(ingress, `${ALB}/scheme`);
  const isPrivate = annotation(ingress, "appgw.ingress.kubernetes.io/use-private-ip") === "true";
  const isFunnelled = annotation(ingress, "tailscale.com/funnel") === "true";
  return {
    hosts: rules.length === 0 && hasDefault ? [{ path: [] }] : hosts,
    through: className ? `class ${className}` : "the default class",
    isInternal: scheme
      ? scheme === "internal"
      : isPrivate || (isNamedInternal(className ?? "") && !isFunnelled),
  };
}

/** A route whose parent is a Service is for a mesh. One that only redirects serves nothing. */
function ofGatewayRoute(route: Manifest): Route | undefined {
  const gateways = listAt(route, "spec", "parentRefs")
    .filter((parent) => textAt(parent, "kind") !== "Service")
    .flatMap((parent) => textAt(parent, "name") ?? []);
  const rules = listAt(route, "spec", "rules");
  const onlyRedirects = (rule: Json) =>
    listAt(rule, "filters").some((filter) => textAt(filter, "type") === "RequestRedirect");
  if (rules.length > 0 && rules.every(onlyRedirects)) return undefined;
  const hosts = hostsIn(route, "spec", "hostnames");
  return throughGateways(gateways, hosts.length > 0 ? hosts : [{ path: [] }]);
}

function throughGateways(gateways: readonly string[], hosts: readonly Host[]): Route | undefined {
  if (gateways.length === 0) return undefined;
  const open = gateways.find((name) => !isNamedInternal(name));
  return { hosts, through: `Gateway ${open ?? gateways[0]}`, isInternal: !open, hasDeepWildcards: true };
}

function ofOpenShiftRoute(route: Manifest): Route {
  const { name, namespace } = route.metadata;
  const written = textAt(route, "spec", "host");
  const host: Host = written
    ? { name: written, path: ["spec", "host"] }
    : {
        name: textAt(route, "spec", "subdomain") || `${name}-${namespace}`,
        path: ["spec", "subdomain"],
        isGenerated: true,
      };
  return { hosts: [host], through: "the router", isInternal: false };
}

function ofVirtualService(service: Manifest): Route | undefined {
  const gateways = listAt(service, "spec", "gateways").filter((name) => typeof name === "string");
  return throughGateways(
    gateways.filter((name) => name !== "mesh"),
    hostsIn(service, "spec", "hosts"),
  );
}

function ofHttpProxy(proxy: Manifest): Route | undefined {
  const path = ["spec", "virtualhost", "fqdn"];
  const name = textAt(proxy, ...path);
  const className = textAt(proxy, "spec", "ingressClassName") ?? "";
  return name
    ? { hosts: [{ name, path }], through: "Contour", isInternal: isNamedInternal(className) }
    : undefined;
}

function ofTraefikRoute(route: Manifest): Route {
  const hosts = listAt(route, "spec", "routes").flatMap((rule, index) =>
    [...(textAt(rule, "match") ?? "").matchAll(/(?<![!\w])Host\(([^()]*)\)/g)].flatMap(([, names = ""]) =>
      (names.match(/[^\s`",]+/g) ?? []).map((name) => ({
        name,
        path: ["spec", "routes", `${index}`, "match"],
      })),
    ),
  );
  const entries = listAt(route, "spec", "entryPoints");
  const isInternal =
    isNamedInternal(annotation(route, "kubernetes.io/ingress.class") ?? "") ||
    (entries.length > 0 && entries.every((name) => typeof name === "string" && isNamedInternal(name)));
  return { hosts, through: "Traefik", isInternal };
}

const READERS: Readonly<Record<string, (manifest: Manifest) => Route | undefined>> = {
  "networking.k8s.io/Ingress": ofIngress,
  "extensions/Ingress": ofIngress,
  "gateway.networking.k8s.io/HTTPRoute": ofGatewayRoute,
  "gateway.networking.k8s.io/GRPCRoute": ofGatewayRoute,
  "gateway.networking.k8s.io/TLSRoute": ofGatewayRoute,
  "route.openshift.io/Route": ofOpenShiftRoute,
  "networking.istio.io/VirtualService": ofVirtualService,
  "projectcontour.io/HTTPProxy": ofHttpProxy,
  "traefik.io/IngressRoute": ofTraefikRoute,
  "traefik.containo.us/IngressRoute": ofTraefikRoute,
};

export const ROUTE_KINDS = Object.keys(READERS);

export function routeOf(manifest: Manifest): Route | undefined {
  return own(READERS, groupKind(manifest))?.(manifest);
}

/** Whether the route has a rule for this host, by name or by a wildcard. A rule for any host does not count. */
export function serves({ hosts, hasDeepWildcards }: Route, host: string): boolean {
  const wanted = host.toLowerCase();
  return hosts.some(({ name }) => {
    const served = name?.toLowerCase();
    if (!served?.startsWith("*.") || served === wanted) return served === wanted;
    const suffix = served.slice(1);
    return wanted.endsWith(suffix) && (hasDeepWildcards || !wanted.slice(0, -suffix.length).includes("."));
  });
}
