import { describe, expect, test } from "vitest";
import { isCoveredBy } from "../../../../lib/plan/checks/access/address-ranges.ts";
import { briefOf } from "../../../support/checks.ts";
import { FILLER, object } from "../../../support/risky-manifests.ts";

describe("public-service", () => {
  const opened = (old, next) => briefOf(["public-service"], [FILLER, ...old], [FILLER, ...next]);
  const HTTPS = { name: "https", port: 443 };
  const service = (type, spec = {}, annotations = {}, name = "web") =>
    object(
      "v1",
      "Service",
      name,
      { spec: { type, selector: { app: "web" }, ports: [HTTPS], ...spec } },
      { annotations },
    );
  const balancer = (spec?, annotations?, name?) => service("LoadBalancer", spec, annotations, name);
  const from = (...loadBalancerSourceRanges) => balancer({ loadBalancerSourceRanges });
  const BETA = "service.beta.kubernetes.io";
  const INTERNAL = { [`${BETA}/azure-load-balancer-internal`]: "true" };
  const MORE = { ports: [HTTPS, { name: "dns", port: 53, protocol: "UDP" }] };

  test.each([
    [[], balancer(), "gets a LoadBalancer that opens port 443 to any address that can reach it"],
    [[service("ClusterIP")], from("192.0.2.0/24"), "gets a LoadBalancer that opens port 443 to 192.0.2.0/24"],
    [
      [service("NodePort")],
      balancer(),
      "gets a LoadBalancer that opens port 443 to any address that can reach it",
    ],
    [[], service("NodePort"), "gets type NodePort, which opens port 443 on every node"],
    [
      [service("ClusterIP")],
      service("ClusterIP", { externalIPs: ["192.0.2.1"] }),
      "opens port 443 on the external IP 192.0.2.1",
    ],
    [
      [balancer({}, INTERNAL)],
      balancer(),
      "is no longer an internal load balancer, and opens port 443 to any address that can reach it",
    ],
    [[balancer()], balancer(MORE), "opens port 53/UDP outside the cluster too"],
    [[service("NodePort")], service("NodePort", MORE), "opens port 53/UDP outside the cluster too"],
    [[from("10.0.0.0/16")], from("10.0.0.0/8", "10.0.1.0/24"), "widens its source ranges to 10.0.0.0/8"],
    [[from("10.0.0.0/8")], balancer(), "no longer limits its source ranges, so it lets in any address"],
    [
      [from("10.0.0.0/8")],
      from("0.0.0.0/0"),
      "no longer limits its source ranges, so it lets in any address",
    ],
  ])("case %#: $2", async (old, next, says) => {
    expect(await opened(old, [next])).toEqual([`warning Service shop/web: ${says}`]);
  });

  test.each([
    [{ [`${BETA}/aws-load-balancer-internal`]: "0.0.0.0/0" }, 0],
    [{ [`${BETA}/aws-load-balancer-internal`]: "false" }, 1],
    [{ [`${BETA}/aws-load-balancer-scheme`]: "internal" }, 0],
    [{ [`${BETA}/aws-load-balancer-type`]: "external" }, 0],
    [
      {
        [`${BETA}/aws-load-balancer-type`]: "external",
        [`${BETA}/aws-load-balancer-scheme`]: "internet-facing",
      },
      1,
    ],
    [{ [`${BETA}/aws-load-balancer-type`]: "nlb" }, 1],
    [INTERNAL, 0],
    [{ [`${BETA}/azure-load-balancer-internal`]: "false" }, 1],
    [{ "networking.gke.io/load-balancer-type": "Internal" }, 0],
  ])("a load balancer with %j gives %i", async (annotations, count) => {
    expect(await opened([], [balancer({}, annotations)])).toHaveLength(count);
  });

  test.each([
    ["a new ClusterIP", [], service("ClusterIP")],
    ["a port on an internal load balancer", [balancer({}, INTERNAL)], balancer(MORE, INTERNAL)],
    ["a port that goes", [balancer(MORE)], balancer()],
    ["a new target", [balancer()], balancer({ ports: [{ ...HTTPS, protocol: "TCP", targetPort: 8443 }] })],
    ["a load balancer that becomes a NodePort", [balancer()], service("NodePort")],
    ["narrower ranges", [from("10.0.0.0/8")], from("10.1.0.0/16")],
    ["the first ranges", [balancer()], from("10.0.0.0/8")],
    [
      "ranges that leave the annotation",
      [balancer({}, { [`${BETA}/load-balancer-source-ranges`]: "10.0.0.0/8, 192.0.2.0/24" })],
      from("192.0.2.0/24"),
    ],
    ["a new name", [balancer()], balancer({}, {}, "renamed")],
    [
      "two that are merged",
      [balancer(), balancer({ ports: [MORE.ports[1]] }, {}, "dns")],
      balancer(MORE, {}, "both"),
    ],
    ["a private class", [], balancer({ loadBalancerClass: "tailscale" })],
  ])("not %s", async (_, old, next) => {
    expect(await opened(old, [next])).toEqual([]);
  });

  test.each([
    [["10.0.0.128/25", "10.0.0.0/25"], "10.0.0.0/24", true],
    [["10.0.0.0/25", "10.0.0.192/26"], "10.0.0.0/24", false],
    [["10.0.0.7/24"], "10.0.0.1/32", true],
    [["2001:db8::/32"], "2001:DB8:1::/48", true],
    [["2001:db8::/48"], "2001:db8::/32", false],
    [["::/0"], "10.0.0.0/8", false],
    [["0.0.0.0/0"], "::ffff:10.0.0.1/128", false],
    [["0.0.0.0/0"], "no range", false],
  ])("%j cover %s: %s", (ranges, range, want) => {
    expect(isCoveredBy(ranges, range)).toBe(want);
  });
});

describe("public-host", () => {
  const served = (old, next, platform = []) =>
    briefOf(["public-host"], { platform, shop: [FILLER, ...old] }, { platform, shop: [FILLER, ...next] });
  const backend = { service: { name: "web", port: { number: 80 } } };
  const http = { paths: [{ path: "/", pathType: "Prefix", backend }] };
  const ingress = (hosts, { name = "web", className = "nginx", annotations = {} } = {}) =>
    object(
      "networking.k8s.io/v1",
      "Ingress",
      name,
      {
        spec: { ingressClassName: className, rules: hosts.map((host) => ({ ...(host && { host }), http })) },
      },
      { annotations },
    );
  const route = (hostnames, spec = {}) =>
    object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", {
      spec: { parentRefs: [{ name: "edge" }], hostnames, ...spec },
    });
  const openShift = (spec) => object("route.openshift.io/v1", "Route", "web", { spec });
  const A = "a.example.test";
  const B = "b.example.test";

  test.each([
    [[ingress([A])], ingress([B, A]), `serves the new host ${B} to whoever can reach class nginx`],
    [[ingress([A])], ingress([A, ""]), "serves any host to whoever can reach class nginx"],
    [[ingress([A])], ingress(["*.example.test"]), "serves the new host *.example.test"],
    [[ingress([""])], ingress(["", A]), `serves the new host ${A}`],
    [[ingress(["*.test"])], ingress([A]), `serves the new host ${A}`],
    [
      [ingress([A], { className: "nginx-internal" })],
      ingress([A]),
      `is no longer marked as internal, and serves the host ${A}`,
    ],
    [
      [],
      object("networking.k8s.io/v1", "Ingress", "web", { spec: { defaultBackend: backend } }),
      "any host to whoever can reach the default class",
    ],
    [[], route([A, B]), `serves the new hosts ${A}, ${B} to whoever can reach Gateway edge`],
    [[route([A])], route([]), "serves any host"],
    [[], openShift({ host: A }), `${A} to whoever can reach the router`],
    [[], openShift({}), "a new host, which the router names"],
    [
      [],
      object("traefik.io/v1alpha1", "IngressRoute", "web", {
        spec: { routes: [{ match: `Host(\`${A}\`) && Path(\`/\`)` }] },
      }),
      `host ${A} to`,
    ],
    [
      [],
      object("networking.istio.io/v1", "VirtualService", "web", { spec: { gateways: ["edge"], hosts: [A] } }),
      `host ${A} to`,
    ],
    [
      [],
      object("projectcontour.io/v1", "HTTPProxy", "web", { spec: { virtualhost: { fqdn: A } } }),
      `host ${A} to`,
    ],
  ])("case %#: $2", async (old, next, says) => {
    expect(await served(old, [next])).toEqual([expect.stringContaining(says)]);
  });

  test.each([
    ["a host that another application serves", [], [route([A])], [ingress([A])]],
    ["a host under a wildcard", [], [ingress([A])], [route(["*.test"])]],
    ["a move to the Gateway API", [ingress([A])], [route([A])], []],
    ["a renamed rule for any host", [ingress([""])], [ingress([""], { name: "renamed" })], []],
    ["an internal class", [], [ingress([A], { className: "gce-internal" })], []],
    [
      "an internal scheme",
      [],
      [ingress([A], { annotations: { "alb.ingress.kubernetes.io/scheme": "internal" } })],
      [],
    ],
    ["an internal Gateway", [], [route([A], { parentRefs: [{ name: "internal" }] })], []],
    ["a route in a mesh", [], [route([], { parentRefs: [{ kind: "Service", name: "web" }] })], []],
    ["a redirect", [], [route([], { rules: [{ filters: [{ type: "RequestRedirect" }] }] })], []],
    ["an edit to a Route with a generated host", [openShift({})], [openShift({ path: "/a" })], []],
  ])("not %s", async (_, old, next, platform) => {
    expect(await served(old, next, platform)).toEqual([]);
  });

  test("a host that two new objects share is told once", async () => {
    expect(await served([], [ingress([A]), ingress([A], { name: "api" })])).toHaveLength(1);
  });
});
