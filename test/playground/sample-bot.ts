// A few lines of Bolt that use each kind of block, so that the page is tested apart from the real bot.
import type { App, BlockAction, MessageShortcut } from "@slack/bolt";
import type { KnownBlock, ModalView } from "@slack/types";
import { button, option, plain, section } from "./bolt.js";

export const examples = [
  {
    title: "Refund an order",
    task: "Refund order 1042 & note it in the log",
    feedback: "Look the order up first",
    hint: "The refund needs two approvers. Act as Omar, then as Wen.",
  },
  { title: "Book a trip", task: "Book a flight and a hotel in Lisbon for next week" },
];

const words = (text: string, style = {}) => ({ type: "text" as const, text, style });

const plan = (note: string): KnownBlock[] => [
  { type: "header", text: plain("📋 Plan") },
  { ...section("Review the generated plan before execution."), accessory: button("View plan") },
  {
    type: "rich_text",
    elements: [
      {
        type: "rich_text_list",
        style: "ordered",
        elements: [
          {
            type: "rich_text_section",
            elements: [words("Refund it ", { bold: true }), words("shop_refund", { code: true })],
          },
          {
            type: "rich_text_section",
            elements: [
              words("Ask "),
              { type: "user", user_id: "U0OMAR" },
              words(" in "),
              { type: "channel", channel_id: "C0APPROVALS" },
            ],
          },
        ],
      },
      { type: "rich_text_quote", elements: [words(note)] },
      { type: "rich_text_preformatted", elements: [words('{ "order": "1042", "amount": 900 }')] },
    ],
  },
  { type: "context", elements: [{ type: "mrkdwn", text: "Asked on <!date^1800000000^{date_num}|some day>" }] },
  { type: "divider" },
  {
    type: "actions",
    block_id: "boxes",
    elements: [{ type: "checkboxes", action_id: "boxes", options: [option("Web"), option("Code")] }],
  },
  {
    type: "actions",
    block_id: "buttons",
    elements: [
      button("Cancel Run", {
        style: "danger",
        confirm: {
          title: plain("Cancel it?"),
          text: plain("Nothing has run."),
          confirm: plain("Stop"),
          deny: plain("Keep going"),
        },
      }),
      button("Request Changes"),
      button("Approve & Run", { style: "primary" }),
    ],
  },
];

export const feedbackForm: ModalView = {
  type: "modal",
  callback_id: "feedback",
  title: plain("Request changes"),
  submit: plain("Submit Feedback"),
  blocks: [
    {
      type: "input",
      block_id: "what",
      label: plain("What changes?"),
      element: { type: "plain_text_input", action_id: "v", multiline: true },
    },
    {
      type: "input",
      block_id: "when",
      optional: true,
      label: plain("By when"),
      element: { type: "datepicker", action_id: "v" },
    },
    {
      type: "input",
      block_id: "how",
      optional: true,
      label: plain("Pay by"),
      hint: plain("A sample"),
      element: { type: "static_select", action_id: "v", options: [option("Card"), option("Cash")] },
    },
  ],
};

export function sampleBot(app: App, heard: unknown[]) {
  const { client } = app;
  app.event("app_mention", async ({ event }) => {
    if (event.user === "U0GUS") {
      await client.chat.postEphemeral({ channel: event.channel, user: event.user, text: "Guests cannot ask." });
      return;
    }
    await client.chat.postMessage({
      channel: event.channel,
      thread_ts: event.ts,
      text: "Plan",
      blocks: plan("First draft"),
    });
  });
  app.shortcut<MessageShortcut>("ask", async ({ ack, shortcut }) => {
    await ack();
    const blocks = [section(`About: ${shortcut.message.text}`)];
    await client.views.open({ trigger_id: shortcut.trigger_id, view: { type: "modal", title: plain("Ask"), blocks } });
  });
  app.event("app_home_opened", async ({ event }) => {
    const blocks = [
      { type: "header", text: plain("Waiting on me") },
      { ...section(`For <@${event.user}>`), accessory: button("Request Changes") },
    ];
    await client.views.publish({ user_id: event.user, view: { type: "home", blocks } });
  });
  app.action<BlockAction>(/./, async ({ ack, body }) => {
    const { action_id } = body.actions[0]!;
    const [channel = "", ts = "", thread_ts] = [body.channel?.id, body.message?.ts, body.message?.thread_ts];
    heard.push(action_id);
    await ack();
    if (action_id === "Request Changes") {
      await client.views.open({ trigger_id: body.trigger_id, view: { ...feedbackForm, private_metadata: ts } });
    }
    if (action_id !== "Approve & Run") return;
    if (body.user.id !== "U0INES") {
      await client.chat.postEphemeral({
        channel,
        thread_ts,
        user: body.user.id,
        text: "Only Ines can approve.",
      });
      return;
    }
    heard.push(body.state?.values.boxes?.boxes?.selected_options?.map((it) => it.value));
    const card = await client.chat.postMessage({ channel: "#approvals", text: "Refund $900?" });
    const { permalink } = await client.chat.getPermalink({ channel: card.channel!, message_ts: card.ts! });
    await client.chat.postMessage({ channel: "U0OMAR", text: `Please <${permalink}|sign the refund>.` });
  });
  app.view("feedback", async ({ ack, view }) => {
    const { what, when, how } = view.state.values;
    if (what?.v?.value === "no") return ack({ response_action: "errors", errors: { what: "Say a little more." } });
    heard.push([what?.v?.value, when?.v?.selected_date, how?.v?.selected_option?.value]);
    await ack();
    await client.chat.update({
      channel: "C0GENERAL",
      ts: view.private_metadata,
      text: "Plan",
      blocks: plan(what!.v!.value!),
    });
  });
}
