import { meetDeadline } from "../actions/deadline.js";
import { fillPreviews } from "../actions/lookup.js";
import { resumeAll } from "../actions/pause.js";
import { rejudgeAll } from "../actions/rejudge.js";
import { type Agent, inPlainWords } from "../agent/agent.js";
import { runIdOf, workStep } from "../agent/executor.js";
import { writePlan } from "../agent/planner.js";
import { reviewRun } from "../agent/replanner.js";
import { readThread, skipMessage } from "../agent/thread.js";
import type { Workspace } from "../agent/workspace.js";
import type { Configuration } from "../config/settings.js";
import { noticeHandlers } from "../notices/handlers.js";
import type { Again, Handlers } from "../queue/workers.js";
import { cancelRunsOf, failRun } from "../runs/end.js";
import { RateLimited } from "../slack/api.js";
import { publishHome } from "../slack/home/publish.js";
import { sendNote } from "../slack/delivery/notes.js";
import { remind } from "../slack/delivery/remind.js";
import { showRun } from "../slack/delivery/show.js";
import type { SlackServices } from "../slack/services.js";
import { download, readThread as readSlackThread, setStatus, withNames } from "../slack/workspace.js";
import { chores } from "./chores.js";

/** Being told to wait is no failure, so it uses up no attempt. */
function orWait(error: unknown): Again {
  if (error instanceof RateLimited) return error.retryAfterMs * (1 + Math.random());
  throw error;
}

/** Which function does each kind of work. */
export function handlersOf(agent: Agent, slack: SlackServices, configuration: Configuration): Handlers {
  const workspace: Workspace = {
    refresh: (people, maxAgeMs) => slack.directory.refresh(people, maxAgeMs),
    withNames: (text) => withNames(slack, text),
    setStatus: (channel, thread, status) => setStatus(slack, channel, thread, status),
    thread: (channel, thread) => readSlackThread(slack, channel, thread),
    channelName: (channel) => slack.channels.nameOf(channel),
    download: (file) => download(slack, file),
  };
  const fail = async (run: string | undefined, error: unknown): Promise<void> => {
    if (run) await failRun(agent, run, inPlainWords(error));
  };
  return {
    thread: {
      run: (key, lease) => readThread(agent, workspace, key, lease).catch(orWait),
      giveUp: (key, error) => skipMessage(agent, key, error),
    },
    plan: { run: (run, lease) => writePlan(agent, run, lease), giveUp: fail },
    review: { run: (run, lease) => reviewRun(agent, run, lease), giveUp: fail },
    step: {
      run: (step, lease) => workStep(agent, step, lease),
      giveUp: async (step, error) => fail(await runIdOf(agent, step), error),
    },
    deadline: { run: (action) => meetDeadline(agent, action) },
    preview: { run: (scope, lease) => fillPreviews(agent, scope, lease) },
    rejudge: { run: (change, lease) => rejudgeAll(agent, change, lease) },
    resume: { run: () => resumeAll(agent) },
    departure: { run: (person) => cancelRunsOf(agent, person) },
    show: { run: (run, lease) => showRun(slack, run, lease) },
    note: { run: (id, lease) => sendNote(slack, id, lease) },
    home: { run: (person) => publishHome(slack, person) },
    remind: { run: (person) => remind(slack, person) },
    ...noticeHandlers(agent.database, configuration.notices, agent.log),
    ...chores(slack, configuration),
  };
}
