CREATE TABLE "grants" (
	"id" uuid PRIMARY KEY NOT NULL,
	"scope_id" uuid NOT NULL,
	"requester" text NOT NULL,
	"client" text,
	"tool" text NOT NULL,
	"policy_id" text NOT NULL,
	"signers" text[] NOT NULL,
	"calls" integer NOT NULL,
	"used" integer DEFAULT 0 NOT NULL,
	"until" timestamp (3) with time zone NOT NULL,
	"ending" text,
	"ended_by" text
);
--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "under_grant" jsonb;--> statement-breakpoint
ALTER TABLE "votes" ADD COLUMN "in_place_of" text;--> statement-breakpoint
ALTER TABLE "votes" ADD COLUMN "is_for_grant" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "people" ADD COLUMN "deputy" text;--> statement-breakpoint
ALTER TABLE "people" ADD COLUMN "away_until" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "people" ADD COLUMN "cover_set_by" text;--> statement-breakpoint
ALTER TABLE "grants" ADD CONSTRAINT "grants_id_actions_id_fk" FOREIGN KEY ("id") REFERENCES "public"."actions"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "grants" ADD CONSTRAINT "grants_scope_id_scopes_id_fk" FOREIGN KEY ("scope_id") REFERENCES "public"."scopes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "grants_live" ON "grants" USING btree ("requester") WHERE "grants"."ending" is null;--> statement-breakpoint
CREATE INDEX "people_deputy_index" ON "people" USING btree ("deputy") WHERE "people"."deputy" is not null;