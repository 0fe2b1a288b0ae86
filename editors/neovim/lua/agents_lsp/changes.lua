-- `:AgentsPromptChanges`: the prompt at a revision and now, in diff mode in a tab page of its own.

local View = require("agents_lsp.view")
local follow = require("agents_lsp.follow")
local server = require("agents_lsp.server")

local M = {}

local function side(name)
  local function close()
    vim.cmd(vim.fn.tabpagenr("$") > 1 and "tabclose" or "quitall")
  end
  -- No syntax colours, which are hard to read on those of the diff.
  local options = { foldmethod = "diff", wrap = true, linebreak = true }
  return View.new({ name = name, options = options, keys = { q = { close, "Close both sides" } } })
end

local before, after = side("before"), side("after")

local function show(view, place, title, text)
  if view.buffer then
    vim.api.nvim_buf_delete(view.buffer, {})
  end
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
      return follow.report(failure)
    end
    local messages = changes.notes
    if changes.before == changes.after then
      table.insert(messages, 1, ("No change for %s since %s."):format(outline.title, changes.revision))
    else
      show(before, "tab", { ("%s at %s"):format(outline.title, changes.revision), event }, changes.before)
      show(after, "vertical rightbelow", { outline.title .. " now", event }, changes.after)
      vim.cmd.diffupdate()
      vim.cmd("silent! normal! gg]c")
    end
    if #messages > 0 then
      vim.notify(table.concat(messages, "\n"))
    end
  end)
end

return M
