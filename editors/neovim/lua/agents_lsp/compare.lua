-- `:AgentsCompare`: one table of files against agents.

local View = require("agents_lsp.view")
local follow = require("agents_lsp.follow")
local server = require("agents_lsp.server")
local text = require("agents_lsp.text")

local M = {}

local CELL = "%-13s  "
local HIGHLIGHTS = { start = "DiagnosticOk", listed = "DiagnosticInfo", later = "DiagnosticInfo", never = "Comment" }

local view = View.new({
  name = "compare",
  options = View.ROWS,
  keys = { ["<CR>"] = { View.open_or_fold, "Open the file, or fold the group" }, K = { View.explain, "Say why" } },
})

local function add_file(page, file, hosts, start)
  local path = text.path(file.path, start)
  local pieces, details = { { " " } }, { path }
  for _, host in ipairs(hosts) do
    local cell = file.hosts[host]
    local words = cell.state == "never" and cell.state or ("%-6s %6s"):format(cell.state, text.figure(cell.tokens))
    table.insert(pieces, { CELL:format(words), HIGHLIGHTS[cell.state] })
    table.insert(details, ("%s: %s"):format(host, cell.reason ~= "" and cell.reason or cell.state))
  end
  table.insert(pieces, { path })
  local line = text.add_line(page, pieces)
  table.insert(page.parts, { first = line, last = line, name = file.path, path = file.path, details = details })
end

--- The heading says how many of the files each agent ever gets, so a closed group still shows a gap.
local function add_group(page, kind, files, hosts, start)
  local pieces = { { " " } }
  for _, host in ipairs(hosts) do
    local sent = vim.tbl_filter(function(file)
      return file.hosts[host].state ~= "never"
    end, files)
    table.insert(pieces, { CELL:format(("%d of %d"):format(#sent, #files)), "Title" })
  end
  local label = kind:gsub("^%l", string.upper):gsub("([^s])$", "%1s")
  table.insert(pieces, { label .. " ", "Title" })
  local part = { name = kind, label = label, is_group = true, is_closed = #files > text.LONG }
  part.first = text.add_line(page, pieces)
  table.insert(page.parts, part)
  for _, file in ipairs(files) do
    add_file(page, file, hosts, start)
  end
  part.last = #page.lines
end

local function page_of(comparison, outline)
  local event = outline.request["for"] and ", " .. outline.event or ""
  -- The columns' heads are in the title, where they never scroll away.
  local heads = CELL:rep(#comparison.hosts):format(unpack(comparison.hosts))
  local title = { heads .. "in " .. vim.fs.basename(outline.start), event }
  local page = { title = title, lines = {}, parts = {}, marks = {} }
  if #comparison.files == 0 then
    text.add_line(page, { { "There is no file here for any agent." } })
  end
  local kinds, by_kind = {}, {}
  for _, file in ipairs(comparison.files) do
    if not by_kind[file.kind] then
      by_kind[file.kind] = {}
      table.insert(kinds, file.kind)
    end
    table.insert(by_kind[file.kind], file)
  end
  for _, kind in ipairs(kinds) do
    add_group(page, kind, by_kind[kind], comparison.hosts, outline.start)
  end
  return page
end

local latest

local refresh = follow.one_at_a_time(function(done)
  local outline = latest
  server.execute("compare", { uri = outline.request.uri, ["for"] = outline.request["for"] }, function(failure, result)
    done()
    if view.buffer and failure then
      view:show_failure(failure)
    elseif view.buffer then
      view:show(page_of(result, outline))
    end
  end)
end)

function M.open(modifiers)
  view:open(modifiers)
  view:show({ title = { "Comparing...", "" }, lines = {}, parts = {}, marks = {} })
  follow.listen(view.name, function(failure, outline)
    if failure then
      view:show_failure(failure)
    else
      latest = outline
      refresh()
    end
  end)
end

return M
