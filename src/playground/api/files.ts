import type { IncomingMessage, ServerResponse } from "node:http";
import { z } from "zod";
import { HttpError, readBody } from "../http.js";
import { BOT, BOT_TOKEN, newId } from "../identity.js";
import { counted } from "../page/counted.js";
import { filePayload } from "../payloads.js";
import type { Workspace } from "../workspace.js";
import { checked, writable } from "./chat.js";
import { method, refuse, type Method } from "./method.js";

export const fileMethods: Record<string, Method> = {
  "files.getUploadURLExternal": method(
    "files:write",
    { filename: z.string().min(1), length: z.coerce.number().int().positive() },
    ({ files, origin }, args) => {
      const id = newId("F");
      files.uploads.set(id, { name: args.filename, length: args.length });
      return { file_id: id, upload_url: `${origin}/upload/${id}` };
    },
  ),

  "files.completeUploadExternal": method(
    "files:write",
    {
      files: z.array(z.object({ id: z.string(), title: z.string().optional() })).min(1),
      channel_id: z.string().optional(),
      channels: z.string().optional(),
      thread_ts: z.string().optional(),
      initial_comment: z.string().default(""),
      blocks: z.unknown().optional(),
    },
    (workspace, { channel_id, channels, thread_ts, initial_comment: text, blocks, ...args }) => {
      const named = [channel_id ?? [], channels?.split(",") ?? []].flat();
      if (named.some((id) => !workspace.directory.channels.has(id))) refuse("channel_not_found");
      if (thread_ts && named.length > 1) refuse("invalid_arguments");
      const places = named.map((id) => writable(workspace, id).id);
      const comment = blocks && !text ? checked(workspace, { text, blocks }) : { text };
      const files = args.files.map(({ id, title }) => {
        const upload = workspace.files.uploads.get(id);
        if (!upload?.content) refuse("file_not_found");
        workspace.files.uploads.delete(id);
        return workspace.files.add(BOT, { name: upload.name, content: upload.content }, id, title);
      });
      for (const channel of places) workspace.messages.post({ ...comment, channel, thread_ts, user: BOT, files });
      return { files: files.map((file) => filePayload(workspace, file)) };
    },
  ),

  "files.info": method("files:read", { file: z.string() }, (workspace, args) => ({
    file: filePayload(workspace, workspace.files.get(args.file) ?? refuse("file_not_found")),
  })),
};

/** The middle step of an upload: the bytes, raw or as the one file of a form. */
export async function receiveUpload({ files }: Workspace, id: string, request: IncomingMessage): Promise<string> {
  const upload = files.uploads.get(id);
  if (!upload) throw new HttpError(404, "No upload was begun under this address.");
  let content = await readBody(request);
  const type = request.headers["content-type"] ?? "";
  if (type.startsWith("multipart/form-data")) {
    const form = await new Response(content, { headers: { "content-type": type } }).formData();
    const part = [...form.values()].find((value) => typeof value !== "string");
    content = Buffer.from((await part?.arrayBuffer()) ?? new ArrayBuffer(0));
  }
  if (content.length !== upload.length)
    throw new HttpError(400, `Expected ${counted(upload.length, "byte")}, got ${content.length}.`);
  upload.content = content;
  return `OK - ${content.length}`;
}

export function sendDownload(
  workspace: Workspace,
  id: string,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const file = workspace.files.get(id);
  response.setHeader("content-security-policy", "sandbox");
  if (request.headers.authorization !== `Bearer ${BOT_TOKEN}` || !workspace.scopes.includes("files:read")) {
    // Slack gives its sign-in page here, not an error status, and a careless client takes that for the file.
    response.writeHead(200, { "content-type": "text/html" }).end("<!DOCTYPE html><title>Sign in</title>");
  } else if (!file) throw new HttpError(404, "No such file.");
  else if (file.redirect && request.url?.startsWith("/files-pri/")) {
    response.writeHead(302, { location: workspace.origin + request.url.replace("files-pri", "files-origin") }).end();
  } else
    response
      .writeHead(200, { "content-type": file.mimetype, "content-length": file.size })
      .end(workspace.files.content(id));
}
