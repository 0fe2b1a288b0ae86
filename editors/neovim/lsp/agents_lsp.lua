-- Put this file in an `lsp/` folder on the runtimepath, then call `vim.lsp.enable("agents_lsp")`.

---@type vim.lsp.Config
return {
  cmd = { "agents-lsp", "serve" },
  -- Besides instruction files: a Pi bundle's prompt folder and extensions, and .agents-lsp.toml.
  filetypes = { "markdown", "json", "jsonc", "typescript", "javascript", "toml" },
  root_markers = { ".git", ".agents-lsp.toml", ".pi", "AGENTS.md", "CLAUDE.md", "GEMINI.md" },
}
