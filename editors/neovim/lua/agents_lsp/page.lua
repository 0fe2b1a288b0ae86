-- Draws a rendered prompt. The labels are virtual text, so a yank of a part gives what the agent sends.

local M = {}

local namespace = vim.api.nvim_create_namespace("agents_lsp.prompt")

local function short(path)
  return vim.fn.fnamemodify(path, ":~:.")
end

local function set_title(buffer, highlight, title)
  local bar = ("%%#%s# %%<%s"):format(highlight, (title:gsub("%c", " "):gsub("%%", "%%%%")))
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.wo[window][0].winbar = bar
  end
end

--- Segments count code points. Returns a function from such an offset to its line.
local function line_finder(lines)
  local ends, total = {}, 0
  for number, line in ipairs(lines) do
    total = total + vim.str_utfindex(line, "utf-32") + 1
    ends[number] = total
  end
  return function(offset)
    local low, high = 1, #ends
    while low < high do
      local middle = math.floor((low + high) / 2)
      if offset < ends[middle] then
        high = middle
      else
        low = middle + 1
      end
    end
    return low
  end
end

local function parts_of(prompt, lines)
  local line_at, parts = line_finder(lines), {}
  for _, segment in ipairs(prompt.segments) do
    if type(segment.path) == "string" then
      local first, last = line_at(segment.start), line_at(math.max(segment.start, segment["end"] - 1))
      table.insert(parts, { first = first, last = last, path = segment.path, tokens = segment.tokens })
    end
  end
  return parts
end

local function append_section(lines, title, text)
  vim.list_extend(lines, { "", ("--- %s ---"):format(title) })
  vim.list_extend(lines, vim.split(text, "\n"))
end

--- Pi's listings are part of its text, and add no tokens.
local function append_listings(lines, parts, prompt)
  if prompt.listed_tokens == 0 then
    return
  end
  vim.list_extend(lines, { "", ("--- listed, ~%d tokens ---"):format(prompt.listed_tokens) })
  for _, listing in ipairs(prompt.listed) do
    local first = #lines + 1
    vim.list_extend(lines, vim.split(listing.text, "\n"))
    table.insert(parts, { first = first, last = #lines, path = listing.path, tokens = listing.tokens })
  end
end

local function audience_of(request, prompt)
  local words = { prompt.host }
  vim.list_extend(words, { request.agent and "subagent " .. request.agent })
  vim.list_extend(words, { request["for"] and "after a read" })
  vim.list_extend(words, { request.invoke and request.invoke .. " invoked" })
  return table.concat(words, ", ")
end

local function notes_of(prompt)
  local notes = vim.tbl_map(function(skip)
    return ("Skipped %s: %s"):format(short(skip.path), skip.reason)
  end, prompt.skipped)
  return table.concat(vim.list_extend(notes, prompt.notes), "\n")
end

function M.show(buffer, request, prompt)
  local lines = vim.split(prompt.text, "\n")
  local parts = parts_of(prompt, lines)
  append_listings(lines, parts, prompt)
  for _, message in ipairs(prompt.messages) do
    append_section(lines, "message: " .. message.kind, message.text)
  end
  local sent_lines, notes = #lines, notes_of(prompt)
  if notes ~= "" then
    append_section(lines, "notes, which are not sent", notes)
  end
  lines = vim.tbl_map(function(line)
    return (line:gsub("\r$", ""))
  end, lines)
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buffer, 0, -1, true)) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  end
  vim.bo[buffer].modifiable = false
  vim.b[buffer].agents_lsp_parts = parts

  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, part in ipairs(parts) do
    local label = ("%s · ~%d tokens"):format(short(part.path), part.tokens)
    vim.api.nvim_buf_set_extmark(buffer, namespace, part.first - 1, 0, {
      virt_lines = { { { label, "LspCodeLens" } } },
      virt_lines_above = true,
    })
  end
  vim.api.nvim_buf_set_extmark(buffer, namespace, sent_lines, 0, { end_row = #lines, hl_group = "Comment" })

  local audience = audience_of(request, prompt)
  local title = ("%s for %s · ~%d tokens"):format(request.trusted and "Live prompt" or "Prompt", audience, prompt.tokens)
  if prompt.listed_tokens > 0 then
    title = ("%s + ~%d listed"):format(title, prompt.listed_tokens)
  end
  set_title(buffer, "Title", prompt.exact and title or title .. " · not exact, see the end")
end

--- The last text stays, so that a half-typed edit does not lose the reader's place.
function M.show_failure(buffer, message)
  set_title(buffer, "ErrorMsg", "Out of date: " .. message)
end

--- Scroll past the agent's own wording to the part that comes from `path`.
function M.reveal(buffer, path)
  local part = vim.iter(vim.b[buffer].agents_lsp_parts):find(function(each)
    return vim.uv.fs_realpath(each.path) == (vim.uv.fs_realpath(path) or false)
  end)
  if part then
    vim.api.nvim_win_call(vim.fn.bufwinid(buffer), function()
      vim.fn.winrestview({ lnum = part.first, topline = math.max(1, part.first - 2) })
    end)
  end
end

---@return string? path
function M.source_at(buffer, line)
  local part = vim.iter(vim.b[buffer].agents_lsp_parts or {}):rfind(function(each)
    return each.first <= line and line <= each.last
  end)
  return part and part.path
end

return M
