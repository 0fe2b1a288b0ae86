-- Lays out a rendered prompt. The labels are virtual text, so a yank of a part gives what the agent sends.

local text = require("agents_lsp.text")

local KINDS = { live = "the agent's text", ["tool-description"] = "tool description" }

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

local function add_part(page, part, tokens)
  part.label = ("%s · %s"):format(part.name, text.tokens(tokens))
  table.insert(page.parts, part)
  if part.path then
    local label = { virt_lines = { { { part.label, "Special" } } }, virt_lines_above = true }
    table.insert(page.marks, { part.first, 0, label })
  end
end

local function add_text(page, contents)
  vim.list_extend(page.lines, vim.split(contents, "\n"))
end

local function add_segments(page, prompt, project)
  local above, line_at = #page.lines, line_finder(vim.split(prompt.text, "\n"))
  add_text(page, prompt.text)
  for _, segment in ipairs(prompt.segments) do
    local path = type(segment.path) == "string" and segment.path or nil
    local first, last = line_at(segment.start), line_at(math.max(segment.start, segment["end"] - 1))
    local name = path and text.path(path, project) or KINDS[segment.kind] or segment.kind
    if segment.kind ~= "placeholder" then
      local part = { first = above + first, last = above + last, path = path, name = name }
      part.is_closed = segment.kind == "tool-description"
      add_part(page, part, segment.tokens)
    end
  end
end

--- Of a live run: who wrote how much, and where it differs from the prompt that was expected.
local function add_summary(page, prompt, project)
  local shares = prompt.shares
  local amounts = ("~%s its own text, ~%s tool descriptions, ~%s this repository"):format(
    text.figure(shares.agent),
    text.figure(shares.tools),
    text.figure(shares.repository)
  )
  local outside = shares.outside > 0 and (", ~%s files outside it"):format(text.figure(shares.outside)) or ""
  text.add_line(page, { { "Tokens: " .. amounts .. outside, "Comment" } })
  for _, each in ipairs(prompt.drift) do
    local how = each.sent and "was sent, but not expected" or "was expected, but not sent"
    text.add_line(page, { { ("Drift: %s %s"):format(text.path(each.path, project), how), "WarningMsg" } })
  end
  if #prompt.drift == 0 then
    text.add_line(page, { { "No drift: it sent the files that were expected", "Comment" } })
  end
  add_text(page, "\n--- sent to the model ---")
end

local function add_section(page, name, tokens, add_contents)
  local label = tokens and ("%s · %s"):format(name, text.tokens(tokens)) or name
  vim.list_extend(page.lines, { "", ("--- %s ---"):format(label) })
  local part = { first = #page.lines, name = name, label = label }
  table.insert(page.parts, part)
  add_contents()
  part.last = #page.lines
  return part
end

local function add_listings(page, prompt, project)
  for _, listing in ipairs(prompt.listed) do
    local first, name = #page.lines + 1, text.path(listing.path, project)
    add_text(page, listing.text)
    local part = { first = first, last = #page.lines, path = listing.path, name = name, is_listing = true }
    add_part(page, part, listing.tokens)
  end
end

local function add_notes(page, name, notes)
  if #notes > 0 then
    local part = add_section(page, name, nil, function()
      add_text(page, table.concat(notes, "\n"))
    end)
    part.is_closed = #notes > text.LONG
    table.insert(page.marks, { part.first, 0, { end_row = part.last, hl_group = "Comment" } })
  end
end

local function title_of(request, prompt, project)
  local words = { "" }
  vim.list_extend(words, { request.agent and "subagent " .. request.agent })
  for _, uri in ipairs(request["for"] or {}) do
    table.insert(words, "after reading " .. text.path(vim.uri_to_fname(uri), project))
  end
  vim.list_extend(words, { request.invoke and request.invoke .. " invoked" })
  local rest = ("%s · %s"):format(table.concat(words, ", "), text.tokens(prompt.tokens))
  if prompt.listed_tokens > 0 then
    rest = ("%s + ~%s listed"):format(rest, text.figure(prompt.listed_tokens))
  end
  local head = ("%s for %s"):format(request.trusted and "Live prompt" or "Prompt", prompt.host)
  if prompt.shares then
    head = head .. " " .. (type(prompt.agent_version) == "string" and prompt.agent_version or "(version unknown)")
  end
  return { head, prompt.exact and rest or rest .. " · not exact" }
end

---@param project string? the folder that paths are written from
---@return agents_lsp.Page
return function(request, prompt, project)
  local page = { title = title_of(request, prompt, project), lines = {}, parts = {}, marks = {} }
  if prompt.shares then
    add_summary(page, prompt, project)
  end
  add_segments(page, prompt, project)
  -- Pi's listings, and those of a live run, are part of the text and add no tokens.
  if prompt.listed_tokens > 0 then
    add_section(page, "listed", prompt.listed_tokens, function()
      add_listings(page, prompt, project)
    end)
  end
  for _, message in ipairs(prompt.messages) do
    add_section(page, "message: " .. message.kind, message.tokens, function()
      add_text(page, message.text)
    end)
  end
  local skipped = vim.tbl_map(function(skip)
    return ("%s: %s"):format(text.path(skip.path, project), skip.reason)
  end, prompt.skipped)
  add_notes(page, "files left out of this prompt", skipped)
  add_notes(page, "notes, which are not sent", prompt.notes)
  page.lines = vim.tbl_map(function(line)
    return (line:gsub("\r$", ""))
  end, page.lines)
  return page
end
