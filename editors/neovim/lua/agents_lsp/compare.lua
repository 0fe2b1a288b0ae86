-- `:AgentsCompare`: one table of files against agents.

local View = require("agents_lsp.view")
local follow = require("agents_lsp.follow")
local server = require("agents_lsp.server")
local text = require("agents_lsp.text")

local M = {}

local CELL = "%-14s"
local HIGHLIGHTS = { start = "DiagnosticOk", listed = "DiagnosticInfo", later = "DiagnosticInfo", never = "Comment" }

local function open(part)
  if part and part.is_group then
    vim.cmd("normal! za")
  else
    View.open_file(part)
  end
end

local function explain(part)
  if part and part.reasons then
    vim.lsp.util.open_floating_preview(part.reasons, "plaintext", { focus_id = "agents_lsp.compare" })
  end
end

local view = View.new({
  name = "compare",
  options = { wrap = false, number = false, relativenumber = false, foldtext = "" },
  keys = { ["<CR>"] = { open, "Open the file, or fold the group" }, K = { explain, "Say why" } },
})

local function add_file(page, file, hosts, start)
  local pieces, reasons = { { "  " } }, {}
  for _, host in ipairs(hosts) do
    local cell = file.hosts[host]
    local words = cell.state == "never" and cell.state or ("%-6s %6s"):format(cell.state, text.figure(cell.tokens))
    table.insert(pieces, { CELL:format(words) .. " ", HIGHLIGHTS[cell.state] })
    table.insert(reasons, ("%s: %s"):format(host, cell.reason ~= "" and cell.reason:gsub("%c", " ") or cell.state))
  end
  table.insert(pieces, { text.path(file.path, start) })
  local line = text.add_line(page, pieces)
  table.insert(page.parts, { first = line, last = line, name = file.path, path = file.path, reasons = reasons })
end

--- The heading says how many of the files each agent ever gets, so a closed group still shows a gap.
local function add_group(page, kind, files, hosts, start)
  local pieces = { { "  " } }
  for _, host in ipairs(hosts) do
    local sent = vim.tbl_filter(function(file)
      return file.hosts[host].state ~= "never"
    end, files)
    table.insert(pieces, { CELL:format(("%d of %d"):format(#sent, #files)) .. " ", "Title" })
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
  local title = { "Who gets what in " .. vim.fs.basename(outline.start), event }
  local page, heads = { title = title, lines = {}, parts = {}, marks = {} }, { { "  " } }
  for _, host in ipairs(comparison.hosts) do
    table.insert(heads, { CELL:format(host) .. " ", "Special" })
  end
  text.add_line(page, #comparison.files > 0 and heads or { { "There is no file here for any agent." } })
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
