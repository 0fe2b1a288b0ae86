-- What a user's config may call.

local follow = require("agents_lsp.follow")
local server = require("agents_lsp.server")
local text = require("agents_lsp.text")

local M = {}

---@type table<string, string>? by file, once a status line has asked
local statuses

local function take(failure, outline, uri)
  if failure then
    statuses[uri] = "agents-lsp: " .. (server.how_it_ended(uri) or "no prompt")
  else
    local agent = outline.request.agent and ("/" .. outline.request.agent) or ""
    statuses[uri] = ("%s%s ~%s"):format(outline.title, agent, text.figure(outline.tokens))
  end
  vim.cmd.redrawstatus({ bang = true })
end

--- For a status line: the agent, and its tokens once it has read the buffer's file. It never waits.
---@return string
function M.status()
  if not statuses then
    statuses = {}
    follow.listen("status", take)
    vim.schedule(follow.refresh)
  end
  return statuses[follow.file_in(0)] or ""
end

return M
