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
