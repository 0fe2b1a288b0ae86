-- The user commands, and the completion of their arguments.

local follow = require("agents_lsp.follow")
local server = require("agents_lsp.server")

local M = {}

local COMPLETION_TIMEOUT_MS = 5000

---@type table<string, boolean> by question, until Neovim exits
local trusted = {}

local function has_too_many(call)
  if #call.fargs > 2 then
    vim.notify(("Usage: :%s [host] [subagent]"):format(call.name), vim.log.levels.ERROR)
    return true
  end
end

function M.prompt(call)
  if not has_too_many(call) then
    follow.choose({ host = call.fargs[1], agent = call.fargs[2] }, function(outline, uri)
      require("agents_lsp.prompt").open(outline, uri, call.smods)
    end)
  end
end

function M.outline(call)
  if not has_too_many(call) then
    follow.choose(call.fargs[1] and { host = call.fargs[1], agent = call.fargs[2] }, function(outline)
      require("agents_lsp.outline").open(outline, call.smods)
    end)
  end
end

function M.compare(call)
  follow.choose(nil, function()
    require("agents_lsp.compare").open(call.smods)
  end)
end

function M.changes(call)
  follow.choose(nil, function(outline)
    require("agents_lsp.changes").open(outline, call.fargs[1])
  end)
end

local function folder_of(uri)
  local path = vim.uri_to_fname(uri)
  return vim.fn.isdirectory(path) == 1 and path or vim.fs.dirname(path)
end

--- Asks about the file's own repository, which need not be the server's root.
--- A yes to a guarded copy is no yes to running the project's code, so each question has its own answer.
local function is_trusted(uri, action)
  local folder = vim.fs.root(vim.uri_to_fname(uri), ".git") or folder_of(uri)
  local question = ("This runs %s %s. Do you trust this folder?"):format(action, folder)
  trusted[question] = trusted[question] or vim.fn.confirm(question, "&Yes\n&No", 2) == 1
  return trusted[question]
end

local function run_live(outline, modifiers)
  local request, action = outline.request, outline.title .. " in a guarded copy of"
  if request.host == "cursor" then
    return follow.report(outline.title .. " cannot be run. Name another agent: :AgentsPromptLive {host}")
  elseif request.host == "pi" then
    -- A run of Pi ends at its first request.
    request, action = { uri = request.uri, host = request.host }, "Pi and the code of its extensions in"
  end
  if is_trusted(request.uri, action) then
    vim.notify(("agents-lsp: running %s..."):format(outline.title))
    require("agents_lsp.prompt").open_request(vim.tbl_extend("force", request, { trusted = true }), nil, modifiers)
  end
end

function M.live(call)
  if not has_too_many(call) then
    follow.choose(call.fargs[1] and { host = call.fargs[1], agent = call.fargs[2] }, function(outline)
      run_live(outline, call.smods)
    end)
  end
end

--- The command line cannot take an answer later, so this waits.
local function ask(command, uri)
  local has_answer, answer = false, nil
  server.execute(command, { uri = uri }, function(_, result)
    has_answer, answer = true, result
  end)
  vim.wait(COMPLETION_TIMEOUT_MS, function()
    return has_answer
  end, 10)
  return answer
end

local function starting_with(lead, choices)
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)
end

function M.complete_agent(lead, line, cursor)
  local outline = ask("promptOutline", follow.uri())
  local given = vim.api.nvim_parse_cmd(line:sub(1, cursor - #lead):match("[^|]*$"), {}).args
  local choices = {}
  if outline and #given == 0 then
    choices = vim.tbl_map(function(host)
      return host.id
    end, outline.hosts)
  elseif outline and #given == 1 then
    choices = vim.tbl_get(ask("promptChoices", outline.request.uri) or {}, "subagents", given[1]) or {}
  end
  return starting_with(lead, choices)
end

function M.complete_branch(lead)
  return starting_with(lead, ask("branches", follow.uri()) or {})
end

return M
