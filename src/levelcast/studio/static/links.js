// The brushes that join cells. `join(sheet, from, to)` makes a link, and `lift` takes one away.

import { drawBeltIcon, drawPortalIcon } from "./art.js";
import { range } from "./dom.js";
import { placeName, readBelts } from "./notation.js";

export const PORTAL = {
  name: "portal",
  key: "n",
  icon: drawPortalIcon,
  help: "Drag from a portal's entry to its exit, or pick one and then the other.",
  join(sheet, from, to) {
    const [entry, exit] = [placeName(...from), placeName(...to)];
    if (entry === exit || !sheet.at(to)) return;
    const others = sheet.portals.filter((ends) => ends[0] !== entry && ends[1] !== exit);
    sheet.portals = [...others, [entry, exit]];
  },
  lift(sheet, place) {
    sheet.portals = sheet.portals.filter((ends) => !ends.includes(placeName(...place)));
  },
};

/** The cells after `from`: along a row or column, round a corner, or else in one jump. */
function way(from, to) {
  const [down, across] = [to[0] - from[0], to[1] - from[1]];
  if (down && across) return Math.abs(down * across) === 1 ? [[from[0], to[1]], to] : [to];
  return range(Math.abs(down + across)).map((step) => [
    from[0] + Math.sign(down) * (step + 1),
    from[1] + Math.sign(across) * (step + 1),
  ]);
}

export const CONVEYOR = {
  name: "conveyor",
  key: "u",
  icon: drawBeltIcon,
  help: "Drag along a belt, or on from its end. Its last cell leads back to its first.",
  followsPointer: true,
  join(sheet, from, to) {
    const beltOf = (name) => sheet.belts.find((belt) => belt.includes(name));
    let [last] = sheet.riders([placeName(...from)]);
    if (!last) return;
    sheet.belts = sheet.belts.filter((belt) => sheet.riders(belt).length > 1);
    const belt = beltOf(last) ?? [last];
    for (const name of sheet.riders(way(from, to).map((place) => placeName(...place)))) {
      if (!beltOf(name)) belt.splice(belt.indexOf(last) + 1, 0, name);
      if (belt.includes(name)) last = name;
    }
    if (belt.length > 1 && !sheet.belts.includes(belt)) sheet.belts.push(belt);
  },
  lift(sheet, place) {
    const belts = sheet.belts.map((belt) => belt.filter((name) => name !== placeName(...place)));
    sheet.belts = belts.filter((belt) => belt.length > 1);
  },
};

/** Where the cell of that name leads, for those who cannot see the arrows. */
export function linksInWords(level, name) {
  const belt = readBelts(level).find((names) => names.includes(name));
  const portals = Object.entries(level.portals ?? {});
  return [
    ...portals.map(([entry, exit]) => entry === name && `portal to ${exit}`),
    ...portals.map(([entry, exit]) => exit === name && `portal from ${entry}`),
    belt && `conveyor to ${belt[(belt.indexOf(name) + 1) % belt.length]}`,
  ];
}
