// The page for a game that the studio cannot edit: its list, and the forecast of the chosen file.

import { levelRoute, request } from "./api.js";
import { byId, show } from "./dom.js";
import { Draft } from "./draft.js";
import { showFailure, showForecast } from "./forecast.js";
import { LevelList } from "./levels.js";
import { studio } from "./studio.js";

class FileList extends LevelList {
  emptyNote = "This folder has no level files yet";

  async open(name) {
    this.draft.name = name;
    this.markCurrent();
    show(byId("name"), name);
    document.title = `${name} · levelcast studio`;
    byId("headline").setAttribute("aria-busy", true);
    const isCurrent = () => name === this.draft.name;
    await request("GET", `${levelRoute(name)}/forecast`).then(
      (forecast) => isCurrent() && showForecast(forecast),
      (error) => isCurrent() && showFailure(error),
    );
    await this.folder.refresh();
  }

  followFile() {
    return this.open(this.draft.name);
  }
}

const editing = "#new, header > div, #settings, #palette, #board, section:has(#tune)";
for (const part of document.querySelectorAll(editing)) part.hidden = true;
byId("caption").classList.add("alone");
show(
  byId("caption"),
  `Not available for ${studio.game}: ${studio.unsupported}. `,
  "Edit a level's file and its forecast here follows. ",
  "To tune its move limit, run levelcast tune.",
);
await new FileList(new Draft(), studio).start();
