import { registrationId } from "../../argo/installation/registrations.ts";
import { digest } from "../../base/digest.ts";
import { idOf } from "../../desired/fleet/fleet.ts";
import { applicationId, clusterId } from "../../kube/identity.ts";
import type { AdoptionIntent, Pointer, Revision } from "../../service/state/records.ts";
import type { FleetStore } from "../../service/state/store.ts";
import {
  EXISTS,
  expiryAfter,
  type Key,
  readItems,
  StoreError,
  type Table,
  unlessSuperseded,
  updateAttributes,
} from "./table.ts";
import {
  decode,
  getValue,
  listItems,
  listValues,
  putFenced,
  putOnce,
  putUnlessOlder,
  putUnlessSuperseded,
} from "./values.ts";

const TOMBSTONE_SECONDS = 24 * 3600;

const ADOPTION: Key = { partition: "adoption", sort: "intent" };
const registrationKey = (id: string): Key => ({ partition: "registrations", sort: id });
const setKey = (id: string): Key => ({ partition: "sets", sort: id });
const applicationKey = (id: string): Key => ({ partition: "applications", sort: id });
const pointerKey = (id: string): Key => ({ partition: "pointers", sort: id });
const renderKey = (id: string): Key => ({ partition: `render#${id}`, sort: "render" });
const schemaKey = (id: string): Key => ({ partition: `schema#${id}`, sort: "schema" });
const kindsPartition = (server: string) => `kinds#${clusterId(server)}`;
export const revisionKey = (application: string, number: number, what = "history"): Key => ({
  partition: `${what}#${application}`,
  sort: `${number}`.padStart(16, "0"),
});

export function fleetStore(table: Table): FleetStore {
  async function required<T>(key: Key): Promise<T> {
    const value = await getValue<T>(table, key);
    if (value === undefined) throw new StoreError(`item ${key.partition} ${key.sort} is missing`);
    return value;
  }

  return {
    listRegistrations: () => listValues(table, "registrations"),
    putRegistration: (registration, fence) =>
      putFenced(table, registrationKey(registrationId(registration)), registration, fence),

    listApplications: () => listValues(table, "applications"),
    getApplication: (id) => getValue(table, applicationKey(id)),
    putApplication: (record, fence) => putFenced(table, applicationKey(idOf(record)), record, fence),

    seizeApplication: (id, fence) =>
      unlessSuperseded(
        updateAttributes(table, applicationKey(id), { condition: EXISTS, fence: ["fence", fence] }),
      ),

    buryApplication: (record, fence, now) =>
      putFenced(table, applicationKey(idOf(record)), record, fence, expiryAfter(TOMBSTONE_SECONDS, now)),

    listSets: () => listValues(table, "sets"),
    getSet: (id) => getValue(table, setKey(id)),
    putSet: (record, fence) => putFenced(table, setKey(applicationId(record.set.metadata)), record, fence),
    listRequeues: () => listValues(table, "requeues"),
    noteRequeue: (set, at) => putUnlessOlder(table, { partition: "requeues", sort: set }, { set, at }),
    listCapabilities: () => listValues(table, "capabilities"),
    noteCapabilities: (record) =>
      putUnlessOlder(table, { partition: "capabilities", sort: clusterId(record.server) }, record),
    listClusterKinds: (server) => listValues(table, kindsPartition(server)),
    noteClusterKind: (record) =>
      putUnlessOlder(table, { partition: kindsPartition(record.server), sort: digest(record.type) }, record),
    getAdoptionIntent: async () => (await getValue<{ intent?: AdoptionIntent }>(table, ADOPTION))?.intent,
    putAdoptionIntent: (intent, fence) => putFenced(table, ADOPTION, { intent }, fence),

    async listPointers(ids) {
      if (!ids) return listValues(table, "pointers");
      const items = await readItems(table, ids.map(pointerKey));
      return Promise.all(items.flatMap((item) => (item ? [decode<Pointer>(table, item)] : [])));
    },
    putPointer: (pointer) => putFenced(table, pointerKey(pointer.id), pointer, pointer.fence),

    putRevision: (application, revision) =>
      putOnce(table, revisionKey(application, revision.number), revision),
    getRevision: (application, number) => required(revisionKey(application, number)),
    async getRevisionAbove(application, number) {
      const { partition, sort } = revisionKey(application, number);
      const [item] = await listItems(table, partition, { above: sort, limit: 1 });
      return item && decode<Revision>(table, item);
    },
    // Its own run may replace it. Release 0.1.0 wrote no fence, so its plans stay as they are.
    putRevisionPlan: (application, number, plan) =>
      putUnlessSuperseded(table, revisionKey(application, number, "plans"), plan, number),
    getRevisionPlan: (application, number) => getValue(table, revisionKey(application, number, "plans")),
    putRender: (id, objects) => putOnce(table, renderKey(id), objects),
    getRender: (id) => required(renderKey(id)),
    putSchema: (id, schema) => putOnce(table, schemaKey(id), schema),
    getSchema: (id) => required(schemaKey(id)),
  };
}
