-- `:AgentsOutline`: the files that an agent gets, grouped by when.

local View = require("agents_lsp.view")
local follow = require("agents_lsp.follow")
local prompt = require("agents_lsp.prompt")
local text = require("agents_lsp.text")

local M = {}

local DEFINITIONS = { "skill", "command", "subagent" }
local BARS = { "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" }

local function open(part)
  if part and part.request and (part.is_definition or not part.path) then
    prompt.open_request(part.request, part.path)
  else
    View.open_or_fold(part)
  end
end

local view = View.new({
  name = "outline",
  options = View.ROWS,
  keys = {
    ["<CR>"] = { open, "Open the file, show the definition as it is sent, or fold the group" },
    gf = { View.open_file, "Open the file" },
    K = { View.explain, "Show the whole row" },
  },
})

--- Its share of the heaviest row in the group, in two cells.
local function bar(tokens, most)
  local eighths = most > 0 and math.floor(2 * #BARS * tokens / most) or 0
  return (BARS[math.min(eighths, #BARS)] or " ") .. (BARS[eighths - #BARS] or " ")
end

local function add_rows(page, rows, parent, depth, most)
  for _, row in ipairs(rows) do
    local part = {
      name = parent .. "/" .. row.label,
      path = type(row.path) == "string" and row.path or nil,
      request = type(row.request) == "table" and row.request or nil,
      details = { row.label, row.detail ~= "" and row.detail or nil },
      is_definition = vim.list_contains(DEFINITIONS, row.kind),
      is_closed = #row.children > text.LONG,
    }
    part.first = text.add_line(page, {
      { ("%8s "):format(row.tokens > 0 and text.figure(row.tokens) or "") },
      { bar(row.tokens, most), "Special" },
      { " " .. ("  "):rep(depth) .. row.label },
      { row.detail ~= "" and "  " .. row.detail or "", "Comment" },
    })
    table.insert(page.parts, part)
    add_rows(page, row.children, part.name, depth + 1, most)
    part.last = #page.lines
  end
end

local function add_group(page, id, title, count, tokens, add_contents)
  local label = ("%s (%d)"):format(title, count)
  local part = { name = id, label = label, is_group = true, is_closed = count > text.LONG }
  part.first = text.add_line(page, { { label, "Title" }, { tokens > 0 and " · " .. text.tokens(tokens) .. " " or " " } })
  table.insert(page.parts, part)
  add_contents()
  part.last = #page.lines
end

local function page_of(outline)
  local event = outline.event ~= "" and ", " .. outline.event or ""
  local total = text.tokens(outline.tokens) .. (outline.exact and "" or " · not exact")
  local title = { ("%s in %s"):format(outline.title, vim.fs.basename(outline.start)), event .. " · " .. total }
  local page = { title = title, lines = {}, parts = {}, marks = {} }
  for _, group in ipairs(outline.groups) do
    local most = vim.iter(group.rows):fold(0, function(most, row)
      return math.max(most, row.tokens)
    end)
    add_group(page, group.id, group.title, #group.rows, group.tokens, function()
      add_rows(page, group.rows, group.id, 0, most)
    end)
  end
  if #outline.notes > 0 then
    add_group(page, "notes", "Notes", #outline.notes, 0, function()
      for _, note in ipairs(outline.notes) do
        local line = text.add_line(page, { { "  " .. note, "Comment" } })
        table.insert(page.parts, { first = line, last = line, name = note, details = { note } })
      end
    end)
  end
  return page
end

function M.open(outline, modifiers)
  view:open(modifiers)
  view:show(page_of(outline))
  follow.listen(view.name, function(failure, latest)
    if failure then
      view:show_failure(failure)
    else
      view:show(page_of(latest))
    end
  end)
end

return M
