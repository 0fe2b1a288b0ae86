-- The file that the user is in, the agent that they chose, and the server's outline of the two.
-- One request serves all views and the status line, and none is made while nothing listens.

local server = require("agents_lsp.server")

local M = {}

---@alias agents_lsp.Choice { host: string?, agent: string?, project: string? }

---@type agents_lsp.Choice
local chosen = {}
---@type string? the last file that was entered, which views and other special buffers stand for
local followed
---@type table<string, fun(failure: string?, outline: table?, uri: string)>
local listeners = {}

---@return string? uri
function M.file_in(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local is_file = vim.bo[buffer].buftype == "" and name ~= "" and not name:find("^%a[%w+.-]+://")
  return is_file and vim.uri_from_bufnr(buffer) or nil
end

function M.uri()
  followed = M.file_in(0) or followed
  return followed or vim.uri_from_fname(vim.fn.getcwd())
end

--- Wraps `work(done)` so that calls made while it is busy come to one more run afterwards.
function M.one_at_a_time(work)
  local is_busy, is_stale = false, false
  local function run()
    is_stale = is_busy
    if not is_busy then
      is_busy = true
      work(function()
        is_busy = false
        if is_stale then
          vim.schedule(run)
        end
      end)
    end
  end
  return run
end

local function ask(uri, choice, on_answer)
  local project = server.project_of(uri)
  server.execute("promptOutline", {
    uri = uri,
    folder = project and vim.uri_from_fname(project),
    host = choice.host,
    -- Other projects have other subagents.
    agent = choice.project == project and choice.agent or nil,
  }, on_answer)
end

local function tell(failure, outline, uri)
  for _, listener in pairs(listeners) do
    listener(failure, outline, uri)
  end
end

M.refresh = M.one_at_a_time(function(done)
  if not next(listeners) or vim.v.exiting ~= vim.NIL then
    return done()
  end
  local uri, choice = M.uri(), chosen
  -- A status line alone starts no server outside a project.
  if listeners.status and vim.tbl_count(listeners) == 1 and not server.project_of(uri) then
    return done()
  end
  ask(uri, choice, function(failure, outline)
    done()
    if uri == M.uri() and choice == chosen then
      tell(failure, outline, uri)
    end
  end)
end)

--- Gives nil as `listener` to stop.
function M.listen(name, listener)
  listeners[name] = listener
end

function M.report(failure)
  vim.notify("agents-lsp: " .. failure, vim.log.levels.ERROR)
end

--- For a command of the user's. A `choice` holds from now on, unless the server refuses it.
---@param choice agents_lsp.Choice?
---@param on_outline fun(outline: table, uri: string)
function M.choose(choice, on_outline)
  local uri = M.uri()
  server.allow_restart()
  choice = choice and { host = choice.host, agent = choice.agent, project = server.project_of(uri) } or chosen
  ask(uri, choice, function(failure, outline)
    if failure then
      M.report(failure)
    else
      chosen = choice
      on_outline(outline, uri)
    end
    M.refresh()
  end)
end

local entered
vim.api.nvim_create_autocmd({ "BufEnter", "BufFilePost" }, {
  group = vim.api.nvim_create_augroup("agents_lsp.follow", {}),
  -- Later, since a plugin may enter a buffer only in passing, or set its 'buftype' afterwards.
  callback = vim.schedule_wrap(function()
    if entered ~= M.uri() then
      entered = M.uri()
      M.refresh()
    end
  end),
})

return M
