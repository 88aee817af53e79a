import type { HomeView, KnownBlock } from "@slack/types";
import { plural } from "../../base/text.js";
import { describeLesson } from "../../runs/lessons.js";
import type { Question, Run } from "../../runs/run.js";
import {
  bold,
  button,
  buttons,
  code,
  header,
  line,
  link,
  markup,
  paragraph,
  plain,
  small,
  someLines,
  type Line,
} from "../cards/blocks.js";
import { RUN_LABELS } from "../runs/progress-card.js";

export const HOME_TABS = {
  waiting: "Waiting on me",
  runs: "My runs",
  schedules: "My schedules",
  lessons: "My lessons",
  accounts: "My accounts",
  oversight: "Oversight",
};
export type HomeTab = keyof typeof HOME_TABS;

export interface Home {
  tab: HomeTab;
  page: number;
  hasMore: boolean;
  /** Each entry's blocks. */
  entries: KnownBlock[][];
  /** Whether some rows no longer wait. The pages have shifted then, so Refresh takes the place of Next. */
  hasChanged: boolean;
  /** Whether any server takes people's own accounts. */
  hasAccounts?: boolean;
  isQueueOnly?: boolean;
  paused: boolean;
  isAdmin: boolean;
  /** For an admin: the calls that Resume would release. */
  resumes: { tool: string; calls: number; asker: string }[];
  /** Live grants and cover. They come after the rows, so that a change in them moves no Approve under the pointer. */
  delegations?: KnownBlock[];
}

const EMPTY: Record<HomeTab, string> = {
  waiting: "Nothing is waiting for you. 🎉",
  runs: "You have no runs yet. Mention me in a channel, or send me a message, with a task.",
  schedules: "You have no schedules. Give me a task with a time, such as “every weekday at 9”.",
  oversight: "Only admins can see this.",
  lessons: "When you answer one of my questions, I keep the answer here and use it on your later tasks.",
  accounts: "No tool runs under your own account.",
};

function whenEmpty({ tab, isQueueOnly }: Home): string {
  const isOfTasks = ["runs", "schedules", "lessons"].includes(tab);
  return isQueueOnly && isOfTasks ? "No model is set up here, so I take no tasks." : EMPTY[tab];
}

export function runEntry(run: Run, isPaused: boolean, url: string): KnownBlock[] {
  const label = isPaused ? RUN_LABELS.awaiting_approval : RUN_LABELS[run.status];
  return [
    paragraph([bold(label), " · ", link(url, "Open the thread")], [line(run.task, 200)]),
    ...(run.endedAt ? [] : [buttons(button("Cancel Run", "cancel", run.id))]),
  ];
}

export function lessonEntry(lesson: Question): KnownBlock[] {
  return [
    {
      type: "section",
      text: plain(line(describeLesson(lesson), 500)),
      accessory: button("Delete", "delete_lesson", lesson.id),
    },
  ];
}

function brake({ paused, isAdmin, resumes }: Home): KnownBlock[] {
  const confirm = {
    title: plain("Pause all calls?"),
    text: plain("No tool call starts, for anyone, until an admin resumes. Calls under way finish."),
    confirm: plain("Pause"),
    deny: plain("Keep running"),
  };
  if (!paused)
    return isAdmin
      ? [
          { type: "divider" },
          buttons({ ...button("Pause all calls", "pause", "pause", "danger"), confirm }),
          markup("You see this because you are an admin."),
        ]
      : [];
  const listed = resumes.map(({ tool, calls, asker }): Line => [
    `• ${plural(calls, "call")} to `,
    code(tool),
    ` for ${asker}`,
  ]);
  return [
    paragraph(["⏸️ ", bold("All tool calls are paused."), " Approved actions wait until an admin resumes."]),
    ...(isAdmin
      ? [
          paragraph(
            [resumes.length > 0 ? "Resume will start:" : "No approved call is waiting."],
            ...someLines(listed, 2500),
          ),
        ]
      : []),
    ...(isAdmin ? [buttons(button("Resume calls", "resume", "resume", "primary"))] : []),
  ];
}

export function homeView(home: Home): HomeView {
  const { tab, page, hasMore, entries, paused } = home;
  const offered = Object.entries(HOME_TABS).filter(
    ([key]) => (key !== "accounts" || home.hasAccounts) && (key !== "oversight" || home.isAdmin),
  );
  const tabs = offered.map(([key, label]) =>
    button(label, `home ${key}`, `${key} 0`, key === tab ? "primary" : undefined),
  );
  const pager = home.hasChanged
    ? [button("Refresh", "home refresh", `${tab} ${page}`)]
    : [
        page > 0 && button("Previous", "home previous", `${tab} ${page - 1}`),
        hasMore && button("Next", "home next", `${tab} ${page + 1}`),
      ];
  const list = entries.flatMap((blocks): KnownBlock[] => [{ type: "divider" }, ...blocks]);
  return {
    type: "home",
    blocks: [
      ...(paused ? brake(home) : []),
      buttons(...tabs),
      header(HOME_TABS[tab]),
      ...(entries.length === 0
        ? [paragraph([whenEmpty(home)])]
        : [...(tab === "waiting" ? [small("Oldest first.")] : []), ...list]),
      ...(pager.some(Boolean) ? [{ type: "divider" as const }, buttons(...pager)] : []),
      ...(home.delegations ?? []),
      ...(paused ? [] : brake(home)),
    ],
  };
}

/** It lists nothing, as whatever it listed could go out of date unnoticed. */
export function lapsedView(): HomeView {
  const blocks = [
    paragraph(["This page has stopped updating, because it has not been used for a while."]),
    buttons(button("Refresh", "home refresh", "waiting 0", "primary")),
  ];
  return { type: "home", blocks };
}
