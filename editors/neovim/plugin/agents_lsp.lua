-- Cursor's rules are Markdown. With this priority, a type that the user or another plugin gives them wins.
local markdown = { "markdown", { priority = -1 } }
vim.filetype.add({ pattern = { [".*%.mdc"] = markdown, ["%.cursorrules"] = markdown } })

vim.api.nvim_create_user_command("AgentsPrompt", function(call)
  require("agents_lsp.command").run(call)
end, {
  nargs = "*",
  bar = true,
  desc = "Show the prompt that an agent gets: :AgentsPrompt [host] [subagent]",
  complete = function(...)
    return require("agents_lsp.command").complete(...)
  end,
})

vim.api.nvim_create_user_command("AgentsPromptLive", function(call)
  require("agents_lsp.command").run_live(call)
end, { bar = true, desc = "Run Pi with this project's extensions, and show the prompt that it builds" })
