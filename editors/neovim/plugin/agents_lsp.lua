-- Cursor's rules are Markdown. With this priority, a type that the user or another plugin gives them wins.
local markdown = { "markdown", { priority = -1 } }
vim.filetype.add({ pattern = { [".*%.mdc"] = markdown, ["%.cursorrules"] = markdown } })

local function command(name, run, options)
  local complete = options.complete
  options.bar = true
  options.complete = complete and function(...)
    return require("agents_lsp.command")[complete](...)
  end
  vim.api.nvim_create_user_command(name, function(call)
    require("agents_lsp.command")[run](call)
  end, options)
end

command("AgentsPrompt", "prompt", {
  nargs = "*",
  complete = "complete_agent",
  desc = "Show what an agent is told once it reads this file: :AgentsPrompt [host] [subagent]",
})
command("AgentsOutline", "outline", {
  nargs = "*",
  complete = "complete_agent",
  desc = "Show which files an agent gets, and when: :AgentsOutline [host] [subagent]",
})
command("AgentsCompare", "compare", { desc = "Show which agent gets which file" })
command("AgentsPromptChanges", "changes", {
  nargs = "?",
  complete = "complete_branch",
  desc = "Show how the prompt differs from that of a revision: :AgentsPromptChanges [revision]",
})
command("AgentsPromptLive", "live", {
  nargs = "*",
  complete = "complete_agent",
  desc = "Run an agent once, and show what it sends: :AgentsPromptLive [host] [subagent]",
})
