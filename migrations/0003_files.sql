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
ALTER TABLE "attachments" ADD COLUMN "created_at" timestamp (3) with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "unseen" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "readings" ADD CONSTRAINT "readings_attachment_id_attachments_id_fk" FOREIGN KEY ("attachment_id") REFERENCES "public"."attachments"("id") ON DELETE cascade ON UPDATE no action;