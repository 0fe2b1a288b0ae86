-- `:AgentsPromptChanges`: the prompt at a revision and now, in diff mode in a tab page of its own.

local View = require("agents_lsp.view")
local follow = require("agents_lsp.follow")
local server = require("agents_lsp.server")

local M = {}

local before, after
---@type string[]
local notes = {}

local function close()
  for _, view in ipairs({ before, after }) do
    if view.buffer then
      vim.api.nvim_buf_delete(view.buffer, {})
    end
  end
end

local function show_notes()
  View.explain(#notes > 0 and { details = notes } or nil)
end

local function side(name)
  -- No syntax colours, which are hard to read on those of the diff.
  local options = { foldmethod = "diff", wrap = true, linebreak = true }
  local keys = { q = { close, "Close both sides" }, K = { show_notes, "Show what was assumed or left out" } }
  return View.new({ name = name, options = options, keys = keys })
end

before, after = side("before"), side("after")

local function show(view, place, title, text)
  view:create_buffer()
  vim.cmd(("%s sbuffer %d"):format(place, view.buffer))
  vim.cmd.diffthis()
  view:set_up(vim.api.nvim_get_current_win())
  view:show({ title = title, lines = vim.split(text, "\r?\n"), parts = {}, marks = {} })
end

function M.open(outline, revision)
  local argument = vim.tbl_extend("force", outline.request, { revision = revision })
  local event = outline.event ~= "" and ", " .. outline.event or ""
  server.execute("promptChanges", argument, function(failure, changes)
    if failure then
      follow.report(failure)
    elseif changes.before == changes.after then
      local verdict = ("No change for %s since %s."):format(outline.title, changes.revision)
      vim.notify(table.concat({ verdict, unpack(changes.notes) }, "\n"))
    else
      close()
      notes = changes.notes
      local hint = #notes > 0 and " · K for notes" or ""
      show(before, "tab", { ("%s at %s"):format(outline.title, changes.revision), event }, changes.before)
      show(after, "vertical rightbelow", { outline.title .. " now", event .. hint }, changes.after)
      vim.cmd.diffupdate()
      vim.cmd("silent! normal! gg]c")
    end
  end)
end

return M
