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
