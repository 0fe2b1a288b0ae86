-- A read-only scratch buffer that shows a page. All the plugin's views are made of this.

local follow = require("agents_lsp.follow")

local WIDE_ENOUGH_FOR_TWO = 120
local namespace = vim.api.nvim_create_namespace("agents_lsp.view")

---@class agents_lsp.Part
---@field first integer
---@field last integer a part of several lines is a fold
---@field name string what it is known by from one page to the next
---@field label string? for its closed fold and for `gO`
---@field path string?
---@field details string[]? for `K`, where the window may cut the line
---@field is_group boolean?
---@field is_closed boolean? until the user opens it

---@class agents_lsp.Page
---@field title string[] a head, and a rest that a narrow window may cut
---@field lines string[]
---@field parts agents_lsp.Part[] outer ones first
---@field marks { [1]: integer, [2]: integer, [3]: table }[] line, column and options of each extmark

---@class agents_lsp.View
---@field name string
---@field options table<string, any> of its window
---@field keys table<string, { [1]: fun(part: agents_lsp.Part?), [2]: string }>?
---@field syntax string?
---@field buffer integer? while it is open
---@field page agents_lsp.Page?
---@field closed table<string, boolean> the folds as the user left them
local View = {}
View.__index = View

--- The window options of a view that has one row a line.
View.ROWS = { wrap = false, number = false, relativenumber = false, signcolumn = "no", foldcolumn = "0", foldtext = "" }

---@type table<integer, agents_lsp.View>
local by_buffer = {}

---@return agents_lsp.View
function View.new(fields)
  return setmetatable(fields, View)
end

--- In a window that holds a file, or else a new one.
function View.open_file(part)
  if not (part and part.path) then
    return vim.notify("This comes from no file.")
  end
  local windows = { vim.fn.win_getid(vim.fn.winnr("#")), unpack(vim.api.nvim_tabpage_list_wins(0)) }
  local window = vim.iter(windows):find(function(each)
    return each ~= 0 and vim.bo[vim.api.nvim_win_get_buf(each)].buftype == ""
  end)
  if window then
    vim.api.nvim_set_current_win(window)
  else
    vim.cmd.split()
  end
  local source = vim.fn.bufadd(part.path)
  vim.bo[source].buflisted = true
  vim.cmd.buffer(source)
end

function View.open_or_fold(part)
  if part and part.is_group then
    vim.cmd("normal! za")
  else
    View.open_file(part)
  end
end

function View.explain(part)
  if part and part.details then
    vim.lsp.util.open_floating_preview(vim.split(table.concat(part.details, "\n"), "\n"), "plaintext")
  end
end

function View.fold_text()
  local part = vim.iter(by_buffer[vim.api.nvim_get_current_buf()].page.parts):find(function(each)
    return each.first == vim.v.foldstart and each.last == vim.v.foldend
  end)
  return ("%s · %d lines "):format(part and part.label or "", vim.v.foldend - vim.v.foldstart + 1)
end

function View:part_at(line)
  return vim.iter(self.page.parts):rfind(function(part)
    return part.first <= line and line <= part.last
  end)
end

--- A file may begin on the last line of another, and is then no part of it.
local function holds(outer, part)
  return part.last <= outer.last and (part.first < outer.last or not outer.path)
end

--- In the location list, as `gO` does in help.
function View:list_parts()
  local items, around = {}, {}
  for _, part in ipairs(self.page.parts) do
    while #around > 0 and not holds(around[#around], part) do
      table.remove(around)
    end
    if part.label then
      table.insert(items, { bufnr = self.buffer, lnum = part.first, text = ("  "):rep(#around) .. part.label })
      table.insert(around, part)
    end
  end
  local function texts(range)
    return vim.tbl_map(function(item)
      return item.text
    end, vim.list_slice(items, range.start_idx, range.end_idx))
  end
  vim.fn.setloclist(0, {}, " ", { title = "Parts", items = items, quickfixtextfunc = texts })
  vim.cmd.lopen()
  -- The list's own colours take each line for a file name.
  vim.bo.syntax = ""
end

function View:create_buffer()
  local buffer = vim.api.nvim_create_buf(false, true)
  self.buffer, self.page, self.closed, by_buffer[buffer] = buffer, nil, {}, self
  vim.api.nvim_buf_set_name(buffer, "agents-lsp://" .. self.name)
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].undolevels = -1
  local function map(key, action, description)
    vim.keymap.set("n", key, action, { buffer = buffer, desc = description })
  end
  map("q", "<Cmd>quit<CR>", "Close")
  map("gO", function()
    self:list_parts()
  end, "List the parts")
  for key, binding in pairs(self.keys or {}) do
    map(key, function()
      binding[1](self:part_at(vim.fn.line(".")))
    end, binding[2])
  end
  -- A type of its own keeps Markdown servers and renderers off text that has to stay as it is sent.
  vim.bo[buffer].filetype = "agents" .. self.name
  vim.bo[buffer].syntax = self.syntax or ""
  vim.api.nvim_buf_call(buffer, function()
    -- Vim's Markdown paints the underscore of a name like snake_case as an error.
    vim.cmd("silent! syntax clear markdownError")
  end)
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buffer,
    callback = function()
      self.buffer, by_buffer[buffer] = nil, nil
      follow.listen(self.name, nil)
    end,
  })
end

function View:set_up(window)
  local options = { spell = false, list = false, conceallevel = 0, foldmethod = "manual", foldenable = true }
  for name, value in pairs(vim.tbl_extend("force", options, self.options)) do
    vim.wo[window][0][name] = value
  end
end

--- Splits the window, unless this tab page has the view. The cursor stays where it is.
function View:open(modifiers)
  if not self.buffer then
    self:create_buffer()
  end
  if vim.fn.bufwinid(self.buffer) == -1 then
    modifiers = modifiers or {}
    -- Views share a column, so that a second one takes no more room from the file.
    local other = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(window)
      return by_buffer[vim.api.nvim_win_get_buf(window)] ~= nil
    end)
    local window = not (modifiers.vertical or modifiers.horizontal) and other or 0
    local is_wide = vim.api.nvim_win_get_width(window) >= WIDE_ENOUGH_FOR_TWO
    local is_beside = modifiers.vertical or (is_wide and not modifiers.horizontal)
    self:remember_folds()
    self:set_up(vim.api.nvim_open_win(self.buffer, false, { split = is_beside and "right" or "below", win = window }))
    self.page = nil
  end
end

function View:set_title(highlight, head, rest)
  local function escaped(text)
    return (text:gsub("%c", " "):gsub("%%", "%%%%"))
  end
  -- A cut must leave the comma and space that join the two.
  local joint, tail = rest:match("^(,? ?)(.*)")
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.wo[window][0].winbar = ("%%#%s# %s%%<%s"):format(highlight, escaped(head .. joint), escaped(tail))
  end
end

local function folds_of(page)
  local folds = vim.tbl_filter(function(part)
    return part.last > part.first
  end, page.parts)
  -- Inner ones first, as a fold cannot be made inside a closed one.
  table.sort(folds, function(one, other)
    return one.last - one.first < other.last - other.first
  end)
  return folds
end

function View:is_closed(part)
  return vim.F.if_nil(self.closed[part.name], part.is_closed, false)
end

function View:remember_folds()
  local window = vim.fn.win_findbuf(self.buffer)[1]
  if not (window and self.page) then
    return
  end
  vim.api.nvim_win_call(window, function()
    for _, part in ipairs(folds_of(self.page)) do
      local first, last = vim.fn.foldclosed(part.first), vim.fn.foldclosedend(part.first)
      local is_closed = first == part.first and last == part.last
      local is_hidden = not is_closed and last >= part.last
      if not is_hidden and is_closed ~= self:is_closed(part) then
        self.closed[part.name] = is_closed
      end
    end
  end)
end

function View:make_folds()
  local place = vim.fn.winsaveview()
  vim.cmd("normal! zE")
  for _, part in ipairs(folds_of(self.page)) do
    vim.cmd.fold({ range = { part.first, part.last } })
    if not self:is_closed(part) then
      vim.cmd.foldopen({ range = { part.first } })
    end
  end
  vim.fn.winrestview(place)
end

---@param page agents_lsp.Page
function View:show(page)
  local buffer = self.buffer
  self:set_title("Title", unpack(page.title))
  if vim.deep_equal(page, self.page) then
    return
  end
  self:remember_folds()
  self.page = page
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, page.lines)
  vim.bo[buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, mark in ipairs(page.marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, mark[1] - 1, mark[2], mark[3])
  end
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    if vim.wo[window].foldmethod == "manual" then
      vim.api.nvim_win_call(window, function()
        self:make_folds()
      end)
    end
  end
end

--- The last text stays, so that a half-typed edit does not lose the reader's place.
function View:show_failure(message)
  self:set_title("ErrorMsg", "Out of date: " .. message, "")
end

return View
