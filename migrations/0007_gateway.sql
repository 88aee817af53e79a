CREATE TABLE "client_calls" (
	"id" uuid PRIMARY KEY NOT NULL,
	"client" text NOT NULL,
	"scope_id" uuid NOT NULL,
	"number" integer NOT NULL,
	"digest" text NOT NULL,
	"key" text,
	"body_hash" text,
	"is_uncollected" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "external" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "client_calls" ADD CONSTRAINT "client_calls_scope_id_scopes_id_fk" FOREIGN KEY ("scope_id") REFERENCES "public"."scopes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "client_calls_client_key_index" ON "client_calls" USING btree ("client","key") WHERE "client_calls"."key" is not null;--> statement-breakpoint
CREATE INDEX "client_calls_client_digest_index" ON "client_calls" USING btree ("client","digest");--> statement-breakpoint
CREATE INDEX "client_calls_scope_id_number_index" ON "client_calls" USING btree ("scope_id","number");--> statement-breakpoint
CREATE INDEX "actions_open" ON "actions" USING btree ("requester") WHERE "actions"."status" in ('pending', 'approved');