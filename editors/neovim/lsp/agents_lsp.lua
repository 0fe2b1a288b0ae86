---@brief
---
--- A language server for the files that instruct coding agents: AGENTS.md, CLAUDE.md, skills, commands,
--- subagents, rules and their @refs.
---
--- This file works alone: put it in an `lsp/` folder on the runtimepath, then call
--- `vim.lsp.enable("agents_lsp")`. The rest of the plugin adds `:AgentsPrompt` and the other views.

-- The server starts only in a project that has one of these.
local signs = {
  "AGENTS.md",
  "AGENTS.override.md",
  "CLAUDE.md",
  "CLAUDE.local.md",
  "GEMINI.md",
  ".agents-lsp.toml",
  ".agents",
  ".pi",
  ".claude",
  ".codex",
  ".gemini",
  ".opencode",
  "opencode.json",
  "opencode.jsonc",
  ".cursor",
  ".cursorrules",
  -- Most projects have a `.github`, so that alone is no sign.
  ".github/copilot-instructions.md",
  ".github/agents",
  ".github/copilot",
  ".github/instructions",
  ".github/skills",
}
-- The JSON files that matter wherever they are, and the folders in which any may.
local json_names = { "tools.jsonc", "routing.jsonc", "sections.jsonc", "opencode.json", "opencode.jsonc", "package.json" }
local json_folders = { "/.pi/", "/.claude/", "/.codex/", "/.gemini/", "/.opencode/", "/.cursor/", "/.github/copilot/" }
local has_plugin = #vim.api.nvim_get_runtime_file("lua/agents_lsp/prompt.lua", false) > 0

local function is_pi_package(folder)
  local function has(name)
    return vim.uv.fs_stat(vim.fs.joinpath(folder, name)) ~= nil
  end
  -- Pi needs no manifest.
  if has("config/prompt") and has("extensions") then
    return true
  end
  local ok, manifest = pcall(function()
    return vim.json.decode(table.concat(vim.fn.readfile(vim.fs.joinpath(folder, "package.json")), "\n"))
  end)
  if not ok or type(manifest) ~= "table" then
    return false
  end
  local keywords = type(manifest.keywords) == "table" and manifest.keywords or {}
  return manifest.pi ~= nil or vim.list_contains(keywords, "pi-package")
end

local function has_sign(folder)
  return is_pi_package(folder)
    or vim.iter(signs):any(function(name)
      return vim.uv.fs_stat(vim.fs.joinpath(folder, name)) ~= nil
    end)
end

--- The folder of which this path is a sign, though it may not be on disk yet.
local function folder_marked_by(path)
  for _, name in ipairs(signs) do
    if vim.endswith(path, "/" .. name) then
      return vim.fs.normalize(path:sub(1, -#name - 1))
    end
  end
end

---@return string? root nil if the file has nothing to do with an agent
local function root_of(path)
  local repository = vim.fs.root(path, ".git")
  local home = vim.fs.normalize(vim.uv.os_homedir() or "")
  local outermost = folder_marked_by(path)
  for folder in vim.fs.parents(path) do
    -- The agents keep their own settings at home, which makes no project of it.
    if folder == home then
      return outermost and (repository ~= home and repository or outermost)
    elseif has_sign(folder) then
      outermost = folder
    end
    if folder == repository then
      break
    end
  end
  return outermost and (repository or outermost)
end

--- Most TOML files have nothing to do with an agent.
local function is_agents_toml(path, root)
  if vim.fs.basename(path) == ".agents-lsp.toml" or path:find("/%.codex/") or path:find("/%.gemini/") then
    return true
  end
  -- Neovim may name a file in a linked folder by its real path.
  return vim.iter({ ".codex/agents", ".gemini/commands" }):any(function(name)
    local real = vim.uv.fs_realpath(vim.fs.joinpath(root, name))
    return real ~= nil and vim.fs.relpath(real, path) ~= nil
  end)
end

local function is_in_pi_package(path, root)
  for folder in vim.fs.parents(path) do
    if vim.fs.relpath(root, folder) and is_pi_package(folder) then
      return true
    end
  end
  return false
end

local function is_agents_json(path, root)
  local name = vim.fs.basename(path)
  return vim.list_contains(json_names, name)
    or (name == "settings.json" and is_in_pi_package(path, root))
    or vim.iter(json_folders):any(function(folder)
      return path:find(folder, 1, true) ~= nil
    end)
end

--- Pi's settings can name an extension anywhere in the project. There, only its text gives it away.
local function is_pi_extension(buffer, path, root)
  return path:find("/%.pi/") ~= nil
    or is_in_pi_package(path, root)
    or (
      vim.uv.fs_stat(vim.fs.joinpath(root, ".pi")) ~= nil
      and vim.iter(vim.api.nvim_buf_get_lines(buffer, 0, -1, true)):any(function(line)
        return line:find("registerTool", 1, true) ~= nil
      end)
    )
end

--- Ordinary source and data files are never sent to the server.
local function concerns_an_agent(buffer, path, root)
  local filetype = vim.bo[buffer].filetype
  if filetype == "toml" then
    return is_agents_toml(path, root)
  elseif filetype == "json" or filetype == "jsonc" then
    return is_agents_json(path, root)
  elseif filetype:find("^typescript") or filetype:find("^javascript") then
    return is_pi_extension(buffer, path, root)
  end
  return true
end

local function running_root_of(path)
  for _, client in ipairs(vim.lsp.get_clients({ name = "agents_lsp" })) do
    if client.root_dir and vim.fs.relpath(client.root_dir, path) then
      return client.root_dir
    end
  end
end

---@type vim.lsp.Config
return {
  cmd = { "agents-lsp", "serve" },
  -- Besides Markdown: a Pi bundle's prompt folder and extensions, and commands, subagents and our config in TOML.
  filetypes = { "markdown", "json", "jsonc", "typescript", "typescriptreact", "javascript", "javascriptreact", "toml" },
  root_dir = function(buffer, on_dir)
    local name = vim.api.nvim_buf_get_name(buffer)
    if name == "" or name:find("^%a[%w+.-]+://") then
      return
    end
    local path = vim.fs.normalize(name)
    local root = root_of(path) or running_root_of(path)
    if root and concerns_an_agent(buffer, path, root) then
      on_dir(root)
    end
  end,
  -- For the plugin, which also needs a server for files that are not attached.
  project_of = root_of,
  init_options = { promptView = has_plugin },
  commands = {
    ["agentsLsp.showPrompt"] = function(command)
      require("agents_lsp.prompt").open_request(command.arguments[1])
    end,
  },
  handlers = {
    ["agentsLsp/didChange"] = function()
      if has_plugin then
        require("agents_lsp.follow").refresh()
      end
    end,
  },
  on_exit = function(code, signal, id)
    local client = vim.lsp.get_client_by_id(id)
    if has_plugin and client then
      vim.schedule(function()
        require("agents_lsp.server").note_exit(client, code, signal)
        require("agents_lsp.follow").refresh()
      end)
    end
  end,
}
