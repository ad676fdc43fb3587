// The tests share one browser and one set of servers, so they run in one process.

import "./browsing.mjs";
import "./diagnosis.mjs";
import "./actions.mjs";
import "./scale.mjs";
import "./access.mjs";
import "./usability.mjs";
