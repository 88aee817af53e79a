CREATE TABLE "accounts" (
	"server" text NOT NULL,
	"person" text NOT NULL,
	"sealed" "bytea" NOT NULL,
	"stale_at" timestamp (3) with time zone,
	"lease" uuid,
	"leased_until" timestamp (3) with time zone,
	"connected_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "accounts_server_person_pk" PRIMARY KEY("server","person")
);
--> statement-breakpoint
CREATE TABLE "sign_ins" (
	"id" text PRIMARY KEY NOT NULL,
	"server" text NOT NULL,
	"person" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"browser" text,
	"state" text,
	"sealed" "bytea",
	CONSTRAINT "sign_ins_state_unique" UNIQUE("state")
);
--> statement-breakpoint
CREATE TABLE "fact_locks" (
	"key" text PRIMARY KEY NOT NULL,
	"action_id" uuid NOT NULL,
	"token" uuid NOT NULL,
	"until" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "inquiries" (
	"id" uuid PRIMARY KEY NOT NULL,
	"scope_id" uuid NOT NULL,
	"number" integer NOT NULL,
	"asker" text NOT NULL,
	"question" text NOT NULL,
	"answer" text,
	"created_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "late_sends" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"owner" text NOT NULL,
	"card" text NOT NULL,
	"kind" text NOT NULL,
	"channel" text,
	"thread" text,
	"ts" text,
	"begun_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"noted_at" timestamp (3) with time zone DEFAULT clock_timestamp() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "readings" (
	"attachment_id" uuid PRIMARY KEY NOT NULL,
	"problem" text,
	"preview" text NOT NULL,
	"is_whole" boolean NOT NULL,
	"beginning" text NOT NULL,
	"characters" integer NOT NULL,
	"content" text NOT NULL,
	"was_loaded" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
DROP INDEX "runs_to_prune";--> statement-breakpoint
ALTER TABLE "actions" ALTER COLUMN "wakes" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "stage" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "facts" jsonb;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "earlier" jsonb;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "slow_edit" jsonb;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "escalated_by" text;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "escalation_reason" text;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "delayed_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "retry_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "attachments" ADD COLUMN "created_at" timestamp (3) with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "scopes" ADD COLUMN "client" text;--> statement-breakpoint
ALTER TABLE "scopes" ADD COLUMN "title" text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE "scopes" ADD COLUMN "thread" text;--> statement-breakpoint
ALTER TABLE "scopes" ADD COLUMN "is_public" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "scopes" ADD COLUMN "idle_from" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "scopes" ADD COLUMN "pruned_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "people" ADD COLUMN "home_rows" jsonb;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "model_away_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "model_problem" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "unseen" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "cards" ADD COLUMN "person" text;--> statement-breakpoint
ALTER TABLE "cards" ADD COLUMN "is_passing" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "inquiries" ADD CONSTRAINT "inquiries_scope_id_scopes_id_fk" FOREIGN KEY ("scope_id") REFERENCES "public"."scopes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "readings" ADD CONSTRAINT "readings_attachment_id_attachments_id_fk" FOREIGN KEY ("attachment_id") REFERENCES "public"."attachments"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "fact_locks_action_id_index" ON "fact_locks" USING btree ("action_id");--> statement-breakpoint
CREATE INDEX "inquiries_scope_id_index" ON "inquiries" USING btree ("scope_id");--> statement-breakpoint
CREATE INDEX "late_sends_owner_index" ON "late_sends" USING btree ("owner");--> statement-breakpoint
CREATE INDEX "actions_same_write" ON "actions" USING btree ("digest","changed_at") WHERE not "actions"."read_only";--> statement-breakpoint
CREATE INDEX "scopes_to_prune" ON "scopes" USING btree ("idle_from") WHERE "scopes"."idle_from" is not null and "scopes"."pruned_at" is null;--> statement-breakpoint
ALTER TABLE "scopes" DROP COLUMN "shown";--> statement-breakpoint
UPDATE "scopes" SET "title" = left("runs"."task", 2000), "thread" = "runs"."thread", "idle_from" = "runs"."ended_at", "pruned_at" = "runs"."pruned_at"
FROM "runs" WHERE "runs"."id" = "scopes"."id";--> statement-breakpoint
-- A batch's stage goes up wherever the tool changes.
UPDATE "actions" SET "stage" = "staged"."stage" FROM (
	SELECT "id", sum("changes") OVER (PARTITION BY "batch" ORDER BY "number") AS "stage" FROM (
		SELECT "id", "batch", "number", coalesce("tool" <> lag("tool") OVER (PARTITION BY "batch" ORDER BY "number"), false)::int AS "changes"
		FROM "actions"
	) AS "compared"
) AS "staged" WHERE "staged"."id" = "actions"."id" AND "staged"."stage" > 0;--> statement-breakpoint
-- An audience is no longer narrowed as seats are filled.
UPDATE "actions" SET "audience" = array(
	SELECT CASE WHEN "seat" = 'requester' THEN 'user:' || "requester" ELSE "seat" END FROM jsonb_object_keys("requirement" -> 'need') AS "seat"
	UNION SELECT "escalated_to" WHERE "escalated_to" IS NOT NULL
) WHERE "status" = 'pending';--> statement-breakpoint
UPDATE "actions" SET "escalated_by" = "events"."actor", "escalation_reason" = "events"."data"::json ->> 'reason'
FROM "events" WHERE "actions"."escalated_to" IS NOT NULL AND "events"."scope_id" = "actions"."scope_id"
	AND "events"."action_id" = "actions"."id" AND "events"."kind" = 'action.escalated';--> statement-breakpoint
-- Steps used to move their own batches. Any batch that may have something to do now gets work of its own.
INSERT INTO "work" ("kind", "subject", "due_at", "sweep_at")
SELECT 'batch', "scope_id" || ' ' || "batch", now(), now() FROM "actions" GROUP BY "scope_id", "batch"
HAVING bool_or("status" IN ('approved', 'running')) OR (bool_or("status" = 'pending') AND bool_or("status" NOT IN ('pending', 'succeeded')));--> statement-breakpoint
INSERT INTO "late_sends" ("owner", "card", "kind", "channel", "thread", "begun_at", "noted_at")
SELECT "owner", "part"[3], "part"[1], "channel", "thread", to_timestamp("part"[2]::float8 / 1000), "tried_at"
FROM "cards", regexp_match("key", '^doubt (post|update) (\d+) \S+ (.+)$') AS "part" WHERE "part" IS NOT NULL;--> statement-breakpoint
INSERT INTO "late_sends" ("owner", "card", "kind", "channel", "thread", "ts")
SELECT "owner", '', 'copy', "channel", "thread", "ts" FROM "cards" WHERE "key" LIKE 'stray %';--> statement-breakpoint
DELETE FROM "cards" WHERE "key" ~ '^(doubt|stray) ';--> statement-breakpoint
UPDATE "cards" SET "person" = split_part("key", ' ', 3) WHERE "key" LIKE 'direct %';--> statement-breakpoint
UPDATE "cards" SET "is_passing" = true WHERE "key" = 'planning' OR "key" LIKE 'hold %';--> statement-breakpoint
-- Earlier reminders were notes, which cannot be brought up to date.
UPDATE "people" SET "reminded_at" = NULL;
