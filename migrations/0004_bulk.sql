CREATE TABLE "lists" (
	"scope_id" uuid NOT NULL,
	"key" text NOT NULL,
	"url" text,
	CONSTRAINT "lists_scope_id_key_pk" PRIMARY KEY("scope_id","key")
);
--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "feedback_seen" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "lists" ADD CONSTRAINT "lists_scope_id_scopes_id_fk" FOREIGN KEY ("scope_id") REFERENCES "public"."scopes"("id") ON DELETE no action ON UPDATE no action;