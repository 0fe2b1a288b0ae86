-- `:checkhealth agents_lsp`

local M = {}

local VERSION_TIMEOUT_MS = 10000

local function check_program(cmd)
  if type(cmd) ~= "table" then
    vim.health.info("`cmd` is a function, so the program is not checked")
  elseif vim.fn.executable(cmd[1]) == 0 then
    vim.health.error(("`%s` is not on the PATH"):format(cmd[1]), {
      "Install it: run `pipx install .` in a checkout of agents-lsp",
      'Or name it: vim.lsp.config("agents_lsp", { cmd = { "/path/to/agents-lsp", "serve" } })',
    })
  else
    local call = vim.iter(cmd):filter(function(word)
      return word ~= "serve" and word ~= "--stdio"
    end)
    local done = vim.system(vim.list_extend(call:totable(), { "--version" })):wait(VERSION_TIMEOUT_MS)
    if done.code == 0 then
      vim.health.ok(("%s (%s)"):format(vim.trim(done.stdout), vim.fn.exepath(cmd[1])))
    else
      vim.health.error(("`%s` does not run: %s"):format(cmd[1], vim.trim(done.stderr or "")))
    end
  end
end

function M.check()
  vim.health.start("agents-lsp")
  if vim.fn.has("nvim-0.11.3") == 0 then
    vim.health.error("Neovim 0.11.3 or later is needed")
    return
  end
  check_program(vim.lsp.config.agents_lsp.cmd)
  if vim.lsp.is_enabled("agents_lsp") then
    vim.health.ok("The config is enabled")
  else
    vim.health.warn("The config is not enabled", 'Add vim.lsp.enable("agents_lsp") to your init.lua')
  end
  local clients = vim.lsp.get_clients({ name = "agents_lsp" })
  for _, client in ipairs(clients) do
    vim.health.ok("Running in " .. (client.root_dir or "no folder"))
  end
  if #clients == 0 then
    vim.health.info("Not running. It starts when you open a file in a project that has instruction files")
  end
  vim.health.info("If the server failed, the cause is in " .. vim.lsp.log.get_filename())
end

return M
