/** Returns the cached result for a key, even a failure. Otherwise calls `load`. */
export type Cache<T> = (key: string, load: () => Promise<T>) => Promise<T>;

/** A least-recently-used cache of up to `maxBytes`. The newest value is never evicted. */
export function boundedCache<T>(maxBytes: number, sizeOf: (value: T) => number): Cache<T> {
  const entries = new Map<string, { readonly value: Promise<T>; bytes: number }>();
  let total = 0;

  function admit(key: string, value: T): T {
    const admitted = entries.get(key);
    if (admitted) admitted.bytes = sizeOf(value);
    total += admitted?.bytes ?? 0;
    for (const [oldKey, { bytes }] of entries) {
      if (total <= maxBytes) break;
      if (oldKey === key || bytes === 0) continue;
      entries.delete(oldKey);
      total -= bytes;
    }
    return value;
  }

  return (key, load) => {
    const entry = entries.get(key) ?? { value: load().then((value) => admit(key, value)), bytes: 0 };
    entries.delete(key);
    entries.set(key, entry);
    return entry.value;
  };
}

/** Caches a value for as long as something else references it. */
export function weakCache<T extends object>(): (key: string, create: () => T) => T {
  const references = new Map<string, WeakRef<T>>();
  return (key, create) => {
    const value = references.get(key)?.deref() ?? create();
    references.set(key, new WeakRef(value));
    return value;
  };
}
