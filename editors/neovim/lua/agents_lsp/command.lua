-- `:AgentsPrompt [host] [subagent]` and `:AgentsPromptLive`

local prompt = require("agents_lsp.prompt")

local M = {}

local COMPLETION_TIMEOUT_MS = 2000
local NOT_RUNNING = "agents-lsp is not running here. Open an instruction file, or see :checkhealth agents_lsp"

---@type table<string, boolean> by folder, until Neovim exits
local trusted = {}

--- The server and the file that the current buffer stands for.
---@return vim.lsp.Client?, string uri
local function subject()
  local uri = prompt.source_of(vim.api.nvim_get_current_buf())
  if not uri then
    local is_file = vim.bo.buftype == "" and vim.api.nvim_buf_get_name(0) ~= ""
    uri = is_file and vim.uri_from_bufnr(0) or vim.uri_from_fname(vim.fn.getcwd())
  end
  return prompt.client_for(uri), uri
end

function M.run(call)
  local client, uri = subject()
  if #call.fargs > 2 then
    vim.notify("Usage: :AgentsPrompt [host] [subagent]", vim.log.levels.ERROR)
  elseif not client then
    vim.notify(NOT_RUNNING, vim.log.levels.ERROR)
  else
    prompt.open(client, { uri = uri, host = call.fargs[1], agent = call.fargs[2] }, call.smods)
  end
end

--- Asks about the file's own repository, which need not be the server's root.
local function is_trusted(uri)
  local path = vim.uri_to_fname(uri)
  local folder = vim.fs.root(path, ".git") or (vim.fn.isdirectory(path) == 1 and path or vim.fs.dirname(path))
  local question = ("Pi will run the extensions in %s. Do you trust this folder?"):format(folder)
  trusted[folder] = trusted[folder] or vim.fn.confirm(question, "&Yes\n&No", 2) == 1
  return trusted[folder]
end

function M.run_live(call)
  local client, uri = subject()
  if not client then
    vim.notify(NOT_RUNNING, vim.log.levels.ERROR)
  elseif is_trusted(uri) then
    vim.notify("agents-lsp: running Pi...")
    prompt.open(client, { uri = uri, trusted = true }, call.smods)
  end
end

function M.complete(lead, line, cursor)
  local client, uri = subject()
  local params = { command = "agentsLsp.promptChoices", arguments = { { uri = uri } } }
  local response = client and client:request_sync("workspace/executeCommand", params, COMPLETION_TIMEOUT_MS)
  if not (response and response.result) then
    return {}
  end
  local before = line:sub(1, cursor - #lead):match("[^|]*$")
  local given = vim.api.nvim_parse_cmd(before, {}).args
  local choices = {}
  if #given == 0 then
    choices = vim.tbl_map(function(host)
      return host.id
    end, response.result.hosts)
  elseif #given == 1 then
    choices = response.result.subagents[given[1]] or {}
  end
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)
end

return M
