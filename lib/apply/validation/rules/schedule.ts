// The syntax of a CronJob's schedule and time zone.

import { plainCronFields } from "../../../base/cron.ts";
import type { Syntax } from "./field.ts";

const SHORTHAND = /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const INTERVAL = /^@every [-+]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|[uµμm]?s|m|h))+)$/;

export const SCHEDULE: Syntax = {
  accepts: (text) => SHORTHAND.test(text) || INTERVAL.test(text) || !!plainCronFields(text),
  cause:
    "must be a shorthand such as @daily, or five fields: minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-6, with any time zone in spec.timeZone",
};

export const TIME_ZONE: Syntax = {
  accepts(timeZone) {
    try {
      return !!new Intl.DateTimeFormat("en", { timeZone });
    } catch {
      return false;
    }
  },
  cause: "must be the name of a time zone, such as Europe/Paris",
};
