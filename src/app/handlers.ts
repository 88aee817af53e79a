import { wakeCallsOf } from "../actions/account.js";
import { moveBatch } from "../actions/batch.js";
import { expireCover } from "../actions/cover.js";
import { meetDeadline } from "../actions/deadline.js";
import { finishEdit } from "../actions/edit.js";
import { meetClientDeadline } from "../actions/handover.js";
import { recheckGrants, watchGrant } from "../actions/grants.js";
import { redrawWaitingOn } from "../actions/inbox.js";
import { fillPreviews } from "../actions/lookup.js";
import { resumeAll } from "../actions/pause.js";
import { rejudgeAll } from "../actions/rejudge.js";
import { withdrawAllOf } from "../actions/scope.js";
import { GAVE_UP, type Agent } from "../agent/agent.js";
import { runIdOf, workStep } from "../agent/executor.js";
import { writePlan } from "../agent/planner.js";
import { reviewRun } from "../agent/replanner.js";
import { readConversation, skipMessage } from "../agent/thread.js";
import type { Workspace } from "../agent/workspace.js";
import type { Configuration } from "../config/settings.js";
import { causeOf } from "../db/errors.js";
import { noticeHandlers } from "../notices/handlers.js";
import type { Again, Handlers } from "../queue/workers.js";
import { cancelRunsOf, failRun } from "../runs/end.js";
import { startFiring } from "../schedules/firing.js";
import { wakeSchedulesOf } from "../schedules/manage.js";
import { keepTime } from "../schedules/timer.js";
import { isOutage, RateLimited } from "../slack/api.js";
import { remind, showReminder } from "../slack/approvals/reminder.js";
import { sendNote } from "../slack/delivery/notes.js";
import { publishHome } from "../slack/home/publish.js";
import { openThread } from "../slack/schedules/open-thread.js";
import type { SlackServices } from "../slack/services.js";
import { showScope } from "../slack/show.js";
import { download, readThread, setStatus, withNames } from "../slack/workspace.js";
import { chores } from "./chores.js";
import { nameForConditions } from "./policy-watch.js";

/** A message waits for Slack without limit, so neither an outage nor being told to wait uses up an attempt. */
function orWait({ patience, log }: SlackServices, error: unknown): Again {
  if (error instanceof RateLimited) return error.retryAfterMs * (1 + Math.random());
  if (!isOutage(error)) throw error;
  log.warn({ cause: causeOf(error) }, "a message waits for Slack");
  return patience.firstRetryMs * (1 + Math.random());
}

/** Which function does each kind of work. */
export function handlersOf(agent: Agent, slack: SlackServices, configuration: Configuration): Handlers {
  const workspace: Workspace = {
    refresh: (people, maxAgeMs) => slack.directory.refresh(people, maxAgeMs),
    withNames: (text) => withNames(slack, text),
    setStatus: (channel, thread, status) => setStatus(slack, channel, thread, status),
    thread: (channel, thread) => readThread(slack, channel, thread),
    channelName: (channel) => nameForConditions(slack, channel),
    download: (file) => download(slack, file),
  };
  const fail = async (run: string | undefined): Promise<void> => {
    if (run) await failRun(agent, run, GAVE_UP);
  };
  return {
    thread: {
      run: (key, lease) =>
        readConversation(agent, workspace, key, lease).catch((error: unknown) => orWait(slack, error)),
      giveUp: (key) => skipMessage(agent, key),
    },
    plan: { run: (run, lease) => writePlan(agent, run, lease), giveUp: fail },
    review: { run: (run, lease) => reviewRun(agent, run, lease), giveUp: fail },
    step: {
      run: (step, lease) => workStep(agent, step, lease),
      giveUp: async (step) => fail(await runIdOf(agent, step)),
    },
    schedule: { run: (id) => keepTime(agent, id) },
    firing: {
      run: (id, lease) =>
        startFiring(agent, (schedule) => openThread(slack, schedule, lease), id, lease).catch((error: unknown) =>
          orWait(slack, error),
        ),
    },
    batch: { run: (_, lease) => moveBatch(agent, lease) },
    handover: { run: (action) => meetClientDeadline(agent, action) },
    edit: { run: (action) => finishEdit(agent, action) },
    redraw: { run: (group) => redrawWaitingOn(agent, group).then(() => recheckGrants(agent)) },
    cover: { run: (person) => expireCover(agent, person) },
    grant: { run: (id) => watchGrant(agent, id) },
    deadline: { run: (action) => meetDeadline(agent, action) },
    preview: { run: (scope, lease) => fillPreviews(agent, scope, lease) },
    rejudge: { run: (_, lease) => rejudgeAll(agent, lease) },
    resume: { run: () => resumeAll(agent) },
    account: { run: (person) => wakeCallsOf(agent, person) },
    departure: {
      async run(person): Promise<void> {
        await cancelRunsOf(agent, person);
        await withdrawAllOf(agent, person);
        await wakeSchedulesOf(agent, person);
        await slack.accounts.disconnectIfGone(person);
      },
    },
    show: { run: (scope, lease) => showScope(slack, scope, lease) },
    note: { run: (id, lease) => sendNote(slack, id, lease) },
    home: { run: (person) => publishHome(slack, person) },
    remind: { run: (person) => remind(slack, person) },
    reminder: { run: (person, lease) => showReminder(slack, person, lease) },
    ...noticeHandlers(agent.database, configuration.notices, agent.log),
    ...chores(slack, configuration),
  };
}
