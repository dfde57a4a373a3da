// Starts the part of a report's page that explores its trials.

import { setUpDialog } from "./dialog.js";
import { setUpFilters } from "./filters.js";
import { setUpGrid } from "./grid.js";
import { setUpList } from "./list.js";
import { startNavigation } from "./navigation.js";
import { setUpRepeats } from "./repeats.js";

setUpFilters();
setUpGrid();
setUpList();
setUpRepeats();
setUpDialog();
startNavigation();
