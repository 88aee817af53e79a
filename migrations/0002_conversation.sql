ALTER TABLE "actions" ADD COLUMN "cause" text;--> statement-breakpoint
ALTER TABLE "scopes" ADD COLUMN "holds" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "questions" ADD COLUMN "one_off" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "questions" ADD COLUMN "forgotten" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "revisions" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "kind" text DEFAULT 'said' NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "about" text;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "exact" boolean DEFAULT true NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "quoted" text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "via_app" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "problem" text;--> statement-breakpoint
UPDATE "runs" SET "revisions" = cardinality("feedback") - ("status" = 'planning')::int WHERE cardinality("feedback") > 0;--> statement-breakpoint
UPDATE "questions" SET "forgotten" = true WHERE "id"::text IN (SELECT "data"::json ->> 'id' FROM "events" WHERE "kind" = 'lesson.deleted');--> statement-breakpoint
UPDATE "actions" SET "cause" = CASE WHEN "reason" LIKE 'Skipped:%' THEN 'skipped' ELSE 'change_requested' END
WHERE "status" = 'withdrawn' AND ("reason" = 'Skipped: an earlier call of the same turn did not succeed.' OR "reason" LIKE 'The requester asked for it to be proposed again with changes:%');
