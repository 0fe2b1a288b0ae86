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
