CREATE TABLE "schedules" (
	"id" uuid PRIMARY KEY NOT NULL,
	"owner" text NOT NULL,
	"timing" jsonb NOT NULL,
	"approved_tools" text[] NOT NULL,
	"status" text NOT NULL,
	"cause" jsonb,
	"next_at" timestamp (3) with time zone,
	"last_firing" uuid,
	"last_due_at" timestamp (3) with time zone,
	"last_outcome" text,
	"missed" integer DEFAULT 0 NOT NULL,
	"skipped" integer DEFAULT 0 NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "plans" ADD COLUMN "timing" jsonb;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "schedule_id" uuid;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "new_parts" text[];--> statement-breakpoint
ALTER TABLE "schedules" ADD CONSTRAINT "schedules_id_runs_id_fk" FOREIGN KEY ("id") REFERENCES "public"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "schedules_owner_created_at_index" ON "schedules" USING btree ("owner","created_at");--> statement-breakpoint
CREATE UNIQUE INDEX "schedules_last_firing_index" ON "schedules" USING btree ("last_firing");