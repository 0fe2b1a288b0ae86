-- `:AgentsPrompt`: the prompt in a split that follows each edit, and the file that the user is in.

local View = require("agents_lsp.view")
local follow = require("agents_lsp.follow")
local page_of = require("agents_lsp.page")
local server = require("agents_lsp.server")

local M = {}

local view = View.new({
  name = "prompt",
  syntax = "markdown",
  options = { wrap = true, linebreak = true, foldtext = "v:lua.require'agents_lsp.view'.fold_text()" },
  keys = { ["<CR>"] = { View.open_file, "Open the source of this part" } },
})

---@class agents_lsp.Subject
---@field request table the argument of `agentsLsp.renderPrompt`; `trusted` in it makes it live
---@field file string the URI that the user was in
---@field focus string[] the paths whose part to scroll to, the best first
---@field is_pinned boolean? asked for by a lens or the outline, so it stays until the user leaves `file`

---@type agents_lsp.Subject, agents_lsp.Subject?
local wanted, shown

local function scroll_to(line)
  for _, window in ipairs(vim.fn.win_findbuf(view.buffer)) do
    vim.api.nvim_win_call(window, function()
      -- The filler line is the part's label.
      vim.fn.winrestview({ lnum = line, col = 0, topline = line, topfill = 1 })
    end)
  end
end

--- Scrolls past the agent's own wording.
local function reveal(paths)
  local function part_from(path)
    local real = vim.uv.fs_realpath(path) or path
    -- From the end, since Pi lists a skill before it sends it.
    return vim.iter(view.page.parts):rfind(function(part)
      return part.path ~= nil and not part.is_listing and (vim.uv.fs_realpath(part.path) or part.path) == real
    end)
  end
  local part = vim.iter(paths):map(part_from):next() or vim.iter(view.page.parts):find(function(each)
    return each.path ~= nil
  end)
  scroll_to(part and part.first or 1)
end

local function render(subject, on_answer)
  server.execute(subject.request.trusted and "renderLivePrompt" or "renderPrompt", subject.request, on_answer)
end

local function show(subject, prompt)
  view:show(page_of(subject.request, prompt, server.project_of(subject.request.uri)))
  if subject.request.trusted then
    -- Its summary is at the top.
    scroll_to(1)
  elseif not (shown and shown.file == subject.file and vim.deep_equal(shown.request, subject.request)) then
    reveal(subject.focus)
  end
  shown = subject
end

local refresh = follow.one_at_a_time(function(done)
  local subject = wanted
  -- A live prompt runs an agent, which only the user's own command may do.
  if subject.request.trusted then
    return done()
  end
  render(subject, function(failure, prompt)
    done()
    if not view.buffer or subject.request.trusted ~= wanted.request.trusted then
      return
    elseif failure then
      view:show_failure(failure)
    elseif vim.deep_equal(subject, wanted) then
      show(subject, prompt)
    end
  end)
end)

local function subject_of(outline, uri)
  local focus = { vim.uri_to_fname(uri) }
  for _, group in ipairs(outline.groups) do
    if group.id == "file" and type(group.rows[1].path) == "string" then
      table.insert(focus, group.rows[1].path)
    end
  end
  return { request = outline.request, file = uri, focus = focus }
end

local function on_outline(failure, outline, uri)
  if wanted.is_pinned and wanted.file == uri then
    refresh()
  elseif failure then
    view:show_failure(failure)
  else
    wanted = subject_of(outline, uri)
    refresh()
  end
end

local function open(subject, modifiers)
  render(subject, function(failure, prompt)
    if failure then
      return follow.report(failure)
    end
    wanted, shown = subject, nil
    view:open(modifiers)
    show(subject, prompt)
    follow.listen(view.name, not subject.request.trusted and on_outline or nil)
    -- The user may have moved on in the meantime.
    if subject.file ~= follow.uri() then
      follow.refresh()
    end
  end)
end

function M.open(outline, uri, modifiers)
  open(subject_of(outline, uri), modifiers)
end

--- Shows exactly this request, scrolled to the part from `path` or else from the current file.
function M.open_request(request, path, modifiers)
  local uri = follow.uri()
  server.allow_restart()
  open({ request = request, file = uri, focus = { path or vim.uri_to_fname(uri) }, is_pinned = true }, modifiers)
end

return M
