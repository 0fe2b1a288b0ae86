-- Runs the server's commands for any file. The file is only named: its buffer is not attached.

local M = {}

local NAME = "agents_lsp"
local POLL_MS = 20
local SIGTERM = 15
local NO_PROJECT = ""

---@type table<string, "failed"|"stopped"> by root. Only a command of the user's starts these again.
local ended = {}

--- The server that is attached to a file, or else the innermost whose project holds it.
---@return vim.lsp.Client?
local function running_for(uri)
  local path, best = vim.uri_to_fname(uri), nil
  for _, client in ipairs(vim.lsp.get_clients({ name = NAME })) do
    if not client:is_stopped() then
      for buffer in pairs(client.attached_buffers) do
        if vim.uri_from_bufnr(buffer) == uri then
          return client
        end
      end
      local root = client.root_dir
      if root and vim.fs.relpath(root, path) and (not best or #root > #best.root_dir) then
        best = client
      end
    end
  end
  return best
end

---@return string? root nil if no agent has files in the project
function M.project_of(uri)
  local client, path = running_for(uri), vim.fs.normalize(vim.uri_to_fname(uri))
  if client then
    return client.root_dir
  end
  -- The search begins in the parent of what it is given.
  return vim.lsp.config[NAME].project_of(vim.fn.isdirectory(path) == 1 and vim.fs.joinpath(path, "_") or path)
end

---@return "failed"|"stopped"|nil
function M.how_it_ended(uri)
  return not running_for(uri) and ended[M.project_of(uri) or NO_PROJECT] or nil
end

function M.allow_restart()
  ended = {}
end

local function complaint(how)
  return ("the server has %s. See :checkhealth agents_lsp"):format(how)
end

function M.note_exit(client, code, signal)
  local has_failed = code ~= 0 or (signal ~= 0 and signal ~= SIGTERM)
  ended[client.root_dir or NO_PROJECT] = has_failed and "failed" or "stopped"
end

--- Neovim attaches a buffer only as it is opened, so those of a server that ended would stay unchecked.
local function attach_open_buffers(id, root)
  local config = vim.lsp.config[NAME]
  for _, buffer in ipairs(vim.lsp.is_enabled(NAME) and vim.api.nvim_list_bufs() or {}) do
    local own = vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer]
    if own and own.buftype == "" and vim.list_contains(config.filetypes, own.filetype) then
      config.root_dir(buffer, function(found)
        if found == root then
          vim.lsp.buf_attach_client(buffer, id)
        end
      end)
    end
  end
end

--- Files outside any project share a server with no root, so that none scans a folder such as home.
---@return vim.lsp.Client?
local function start_for(uri)
  local root = M.project_of(uri)
  if ended[root or NO_PROJECT] then
    return nil
  end
  local config = vim.deepcopy(vim.lsp.config[NAME])
  config.root_dir = root
  local id = vim.lsp.start(config, { attach = false, silent = true, reuse_client = config.reuse_client })
  if id then
    attach_open_buffers(id, root)
  else
    ended[root or NO_PROJECT] = "failed"
  end
  return id and vim.lsp.get_client_by_id(id)
end

--- Calls `on_answer` once, even if the server dies.
---@param on_answer fun(failure: string?, result: any)
function M.execute(command, argument, on_answer)
  local client = running_for(argument.uri) or start_for(argument.uri)
  if not client then
    return on_answer(complaint(M.how_it_ended(argument.uri) or "failed"))
  end
  local is_sent, is_answered = false, false
  -- Neovim tells a request neither that its server is ready nor that it has died.
  local function poll()
    if is_answered then
      return
    elseif client:is_stopped() then
      local root = client.root_dir or NO_PROJECT
      is_answered, ended[root] = true, ended[root] or "failed"
      return on_answer(complaint(ended[root]))
    elseif client.initialized and not is_sent then
      is_sent = true
      local params = { command = "agentsLsp." .. command, arguments = { argument } }
      client:request("workspace/executeCommand", params, function(failure, result)
        if not is_answered then
          is_answered = true
          on_answer(failure and failure.message, result)
        end
      end)
    end
    vim.defer_fn(poll, POLL_MS)
  end
  poll()
end

return M
