-- The prompt in a scratch split that follows each edit.

local page = require("agents_lsp.page")

local M = {}

local WIDE_ENOUGH_FOR_TWO = 120

---@class agents_lsp.View
---@field buffer integer
---@field request table the argument of `agentsLsp.renderPrompt`; `trusted` in it makes it live
---@field waits_for integer? the client that is rendering it
---@field is_stale boolean? something changed while the server was rendering

---@type agents_lsp.View?
local view

local function render(client, request, on_answer)
  local command = request.trusted and "agentsLsp.renderLivePrompt" or "agentsLsp.renderPrompt"
  local params = { command = command, arguments = { request } }
  client:request("workspace/executeCommand", params, on_answer)
end

local function go_to_source()
  local path = view and page.source_at(view.buffer, vim.fn.line("."))
  if not path then
    vim.notify("This part of the prompt comes from no file.")
    return
  end
  local previous = vim.fn.win_getid(vim.fn.winnr("#"))
  if previous == 0 or previous == vim.api.nvim_get_current_win() then
    vim.cmd.split()
  else
    vim.api.nvim_set_current_win(previous)
  end
  local source = vim.fn.bufadd(path)
  vim.bo[source].buflisted = true
  vim.cmd.buffer(source)
end

local function new_buffer()
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, "agents-lsp://prompt")
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].undolevels = -1
  -- A type of its own keeps Markdown servers and renderers off text that has to stay as it is sent.
  vim.bo[buffer].filetype = "agentsprompt"
  vim.bo[buffer].syntax = "markdown"
  vim.keymap.set("n", "q", "<Cmd>quit<CR>", { buffer = buffer, desc = "Close the prompt" })
  vim.keymap.set("n", "<CR>", go_to_source, { buffer = buffer, desc = "Open the source of this part" })
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buffer,
    callback = function()
      view = nil
    end,
  })
  return buffer
end

local function split(buffer, modifiers)
  local is_wide = vim.api.nvim_win_get_width(0) >= WIDE_ENOUGH_FOR_TWO
  local is_beside = modifiers.vertical or (is_wide and not modifiers.horizontal)
  local window = vim.api.nvim_open_win(buffer, false, { split = is_beside and "right" or "below", win = 0 })
  for name, value in pairs({ wrap = true, linebreak = true, spell = false, conceallevel = 0 }) do
    vim.wo[window][0][name] = value
  end
end

--- The server that is attached to a file, or else whose project holds it.
---@return vim.lsp.Client?
function M.client_for(uri)
  local path = vim.uri_to_fname(uri)
  local clients = vim.lsp.get_clients({ name = "agents_lsp" })
  return vim.iter(clients):find(function(client)
    return vim.iter(pairs(client.attached_buffers)):any(function(buffer)
      return vim.uri_from_bufnr(buffer) == uri
    end)
  end) or vim.iter(clients):find(function(client)
    return client.root_dir ~= nil and vim.fs.relpath(client.root_dir, path) ~= nil
  end)
end

--- The URI that the prompt in `buffer` is for, if it shows one.
function M.source_of(buffer)
  return view and view.buffer == buffer and view.request.uri or nil
end

--- Show a prompt in the split, which opens unless this tab page has it. The cursor stays where it is.
function M.open(client, request, modifiers)
  render(client, request, function(failure, prompt)
    if failure then
      vim.notify("agents-lsp: " .. failure.message, vim.log.levels.ERROR)
      return
    end
    view = { buffer = view and view.buffer or new_buffer(), request = request }
    if vim.fn.bufwinid(view.buffer) == -1 then
      split(view.buffer, modifiers or {})
    end
    page.show(view.buffer, request, prompt)
    page.reveal(view.buffer, vim.uri_to_fname(request.uri))
  end)
end

function M.refresh()
  local current = view
  local client = current and M.client_for(current.request.uri)
  -- A live prompt runs the project's code, which only the user's own command may do.
  if not (current and client) or current.request.trusted then
    return
  end
  current.is_stale = current.waits_for == client.id
  if current.is_stale then
    return
  end
  current.waits_for = client.id
  render(client, current.request, function(failure, prompt)
    current.waits_for = nil
    if view ~= current then
      return
    elseif failure then
      page.show_failure(current.buffer, failure.message)
    else
      page.show(current.buffer, current.request, prompt)
    end
    if current.is_stale then
      M.refresh()
    end
  end)
end

return M
