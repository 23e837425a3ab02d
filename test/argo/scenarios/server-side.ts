import { configMap, deployment, options, secret, service } from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const app = { syncOptions: ["ServerSideApply=true"] };
const port = (protocol: string) => ({ name: protocol.toLowerCase(), port: 53, protocol });

export const serverSide: Theme = {
  "ssa-twin-port-leaves-alone": ({ to }) => ({
    app,
    objects: [service({ ports: to([port("TCP"), port("UDP")], [port("TCP")]) })],
  }),
  "ssa-refuses-repeated-env": ({ to }) => ({
    app,
    objects: [
      deployment({ container: { env: to(["1"], ["1", "2"]).map((value) => ({ name: "A", value })) } }),
    ],
  }),
  "ssa-refuses-unknown-field": ({ added }) => ({
    app,
    objects: [
      deployment({ container: { image: added("web:2") ?? "web:1", imagePulPolicy: added("Always") } }),
    ],
  }),
  "ssa-bare-volume-gets-a-source": ({ added }) => ({
    app,
    objects: [deployment({ pod: { volumes: [{ name: "files", configMap: added({ name: "files" }) }] } })],
  }),
  "ssa-takes-a-large-manifest": ({ added, trigger }) => ({
    app,
    objects: [trigger, added(configMap("large", { text: "x".repeat(270_000) }))],
  }),
  "ssa-dropped-fields-get-defaults": ({ removed }) => ({
    app,
    objects: [
      deployment({
        spec: { replicas: removed(4), minReadySeconds: removed(10) },
        container: { image: removed("web:0") ?? "web:1" },
      }),
    ],
  }),
  "ssa-object-opts-out": ({ added }) => ({
    app,
    objects: [
      deployment({
        metadata: options("ServerSideApply=false"),
        spec: { strategy: added({ type: "Recreate" }) },
      }),
    ],
  }),
  "ssa-turned-on-as-a-key-leaves": ({ added, to }) => ({
    app: added(app),
    objects: [configMap("settings", to({ a: "1", b: "2" }, { a: "3" }))],
  }),
  "ssa-turned-off-as-a-key-leaves": ({ removed, to }) => ({
    app: removed(app),
    objects: [configMap("settings", to({ a: "1", b: "2" }, { a: "3" }))],
  }),
  "ssa-secret-data-key-leaves": ({ removed }) => ({
    app,
    objects: [secret({ data: { user: "YWRtaW4=", pass: removed("b2xkLXBhc3M=") } })],
  }),
  "ssa-with-force-on-a-selector": ({ to, added }) => ({
    app,
    objects: [deployment({ metadata: added(options("Force=true")), labels: { app: to("web", "shop") } })],
  }),
};
