// All the scenarios, in one browser.

import "./basics.mjs";
import "./faults.mjs";
import "./questions.mjs";
import "./source.mjs";
import "./spills.mjs";
