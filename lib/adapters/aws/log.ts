import { Logger } from "@aws-lambda-powertools/logger";
import type { Log } from "../../service/ports/ports.ts";

export function createLog(functionName: string): Log {
  const logger = new Logger({ serviceName: `driftgate-${functionName}` });
  return {
    info: (message, fields = {}) => logger.info(message, fields),
    warn: (message, fields = {}) => logger.warn(message, fields),
    error: (message, fields = {}) => logger.error(message, fields),
  };
}
