ALTER TABLE "controls" ADD COLUMN "policy_from_file" boolean;--> statement-breakpoint
ALTER TABLE "controls" ADD COLUMN "previous_policy_id" text;--> statement-breakpoint
ALTER TABLE "controls" ADD COLUMN "policy_changed_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "controls" ADD COLUMN "replaced_by_apply" text;--> statement-breakpoint
ALTER TABLE "controls" ADD COLUMN "startup_hashes" jsonb;--> statement-breakpoint
ALTER TABLE "controls" ADD COLUMN "channels" jsonb DEFAULT '{}'::jsonb NOT NULL;