/** What Helm is told about a cluster. */
export type Capabilities = { readonly kubeVersion: string; readonly apiVersions: readonly string[] };
