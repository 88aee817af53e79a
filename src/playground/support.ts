// The channel #support, with two messages to forward or ask about. The scripted examples know their words.
import type { Apps } from "./apps.js";
import type { Gestures } from "./gestures.js";
import type { Workspace } from "./workspace.js";

export const COMPLAINT =
  "I sent back the espresso machine from order 1042 two weeks ago, and still have not had my $900.";
export const LOST_PARCELS = "The carrier has lost the parcels of orders 3001, 3002 and 3003.";

/** The messages are posted once, however often the playground restarts. */
export function openSupport({ directory, messages }: Workspace, gestures: Gestures, apps: Apps): void {
  const { id: channel } = directory.addChannel({ name: "support", topic: "Complaints and alerts to act on" });
  if (messages.inChannel(channel).length > 0) return;
  gestures.say("U0SAM", { channel, text: `Maya Sample wrote in:\n> ${COMPLAINT}` });
  apps.alert(channel, {
    pretext: "Shipping alert",
    title: "3 parcels lost",
    text: LOST_PARCELS,
    fields: [
      { title: "Carrier", value: "Sample Freight" },
      { title: "Value", value: "$2,570" },
    ],
  });
}
