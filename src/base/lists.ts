/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function inGroupsOf<T>(size: number, items: T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** Names that can be an object's keys without losing any: a second "id" becomes "id_2", unless that is taken too. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set(names);
  const lastNumber = new Map<string, number>();
  return names.map((name) => {
    let number = (lastNumber.get(name) ?? 0) + 1;
    while (number > 1 && taken.has(`${name}_${number}`)) number++;
    lastNumber.set(name, number);
    return number === 1 ? name : `${name}_${number}`;
  });
}
