import { gzipSync } from "node:zlib";
import { DeleteItemCommand } from "@aws-sdk/client-dynamodb";
import { digest } from "../../base/digest.ts";
import { type Json, stringifyJson } from "../../base/json.ts";
import type { Incident } from "../../guard/incident.ts";
import { hasDrift } from "../../guard/observation.ts";
import type { Recorder, RecordReader } from "../../service/state/guard-store.ts";
import { objectItemKey } from "./guard-reader.ts";
import {
  type Key,
  keyAttributes,
  number,
  type Table,
  text,
  unlessRefused,
  updateAttributes,
} from "./table.ts";
import { decode, listItems } from "./values.ts";

const INCIDENTS = "incidents";
const DRIFTED = "drifted";

const INCIDENT_SECONDS = 14 * 24 * 3600;

const packed = (value: Json) => ({ B: gzipSync(stringifyJson(value)) });

export function recorder(table: Table): Recorder {
  return {
    noteIncident(incident, now, signal) {
      const time = new Date(now).toISOString();
      // A controller that fights the guard repeats itself every second, so repeats share an item.
      const sort = `${incident.application}#${time.slice(0, 10)}#${digest(incident)}`;
      const update = {
        set: "#json = :json, #first = if_not_exists(#first, :time), #last = :time, expiresAt = :expiry",
        add: "#count :one",
        names: { "#json": "json", "#first": "first", "#last": "last", "#count": "count" },
        values: {
          ":json": text(stringifyJson(incident)),
          ":time": text(time),
          ":expiry": number(Math.floor(now / 1000) + INCIDENT_SECONDS),
          ":one": number(1),
        },
      };
      return updateAttributes(table, { partition: INCIDENTS, sort }, update, signal);
    },

    noteWatchedFields: (id, sighted, now, signal) =>
      unlessRefused(
        updateAttributes(
          table,
          objectItemKey(id),
          { set: "sighted = :sighted", values: { ":sighted": packed(sighted) }, fence: ["sightedAt", now] },
          signal,
        ),
      ),

    /** An object is listed before its drift is stored, and unlisted after it is cleared, so no drift goes unlisted. */
    async noteObservation({ id, observed }, observation, now, abortSignal) {
      const listing: Key = { partition: DRIFTED, sort: id };
      const fence = ["observedAt", now] as const;
      if (hasDrift(observation))
        await unlessRefused(updateAttributes(table, listing, { fence }, abortSignal));
      const values = { ":observed": packed(observation) };
      await unlessRefused(
        updateAttributes(
          table,
          objectItemKey(id),
          { set: "observed = :observed", values, fence },
          abortSignal,
        ),
      );
      if (hasDrift(observation) || !observed || !hasDrift(observed)) return;
      const unlist = new DeleteItemCommand({
        TableName: table.name,
        Key: keyAttributes(table, listing),
        ConditionExpression: "observedAt <= :now",
        ExpressionAttributeValues: { ":now": number(now) },
      });
      await unlessRefused(table.client.send(unlist, { abortSignal }));
    },
  };
}

export function recordReader(table: Table): RecordReader {
  return {
    async listIncidents(now, application) {
      const items = await listItems(table, INCIDENTS, { prefix: application && `${application}#` });
      return Promise.all(
        // DynamoDB takes days to remove what has expired.
        items
          .filter(({ expiresAt }) => Number(expiresAt?.N) * 1000 > now)
          .map(async (item) => ({
            ...(await decode<Incident>(table, item)),
            first: item.first?.S ?? "",
            last: item.last?.S ?? "",
            count: Number(item.count?.N),
          })),
      );
    },

    listDrifted: async () => (await listItems(table, DRIFTED)).flatMap(({ sk }) => sk?.S ?? []),
  };
}
