import { annotatePage } from "./annotate/page.js";
import { agreementPage } from "./pages/agreement.js";
import { analysePage } from "./pages/analyse.js";
import { logPage } from "./pages/audit-log.js";
import { chatsPage } from "./pages/chats.js";
import { codebookPage } from "./pages/codebook.js";
import { dataPage } from "./pages/data.js";
import { modelsPage } from "./pages/models.js";
import { settlePage } from "./pages/settle.js";
import { storiesPage } from "./pages/stories.js";
import { studiesPage, studyPage } from "./pages/studies.js";
import { teamPage } from "./pages/team.js";
import { transcriptPage } from "./pages/transcript.js";

const ROLES = ["coder", "researcher", "owner"];

/**
 * By the name in the hash. A page that is `under` another has no place of its own in the sidebar.
 * @type {Record<string, { page: Page, needs?: Me["role"], under?: string }>}
 */
const ROUTES = {
  chats: { page: chatsPage },
  chat: { page: transcriptPage, under: "chats" },
  studies: { page: studiesPage },
  study: { page: studyPage, under: "studies" },
  stories: { page: storiesPage },
  annotate: { page: annotatePage, needs: "coder" },
  agreement: { page: agreementPage },
  settle: { page: settlePage, under: "agreement" },
  models: { page: modelsPage },
  codebook: { page: codebookPage },
  analyse: { page: analysePage },
  data: { page: dataPage },
  team: { page: teamPage, needs: "owner" },
  log: { page: logPage },
};

/** The routes that this person may take, with their home first. @param {Me} me */
export const routesFor = ({ role }) =>
  new Map(
    Object.entries(ROUTES).filter(
      ([, { needs = "researcher" }]) => ROLES.indexOf(role) >= ROLES.indexOf(needs),
    ),
  );
