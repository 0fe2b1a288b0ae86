-- Run by test_neovim.py in a project whose AGENTS.md refers to a missing docs/style.md.
-- Prints what a user would see, as JSON.

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 20), "timed out waiting for " .. what)
end

local function underlined()
  local texts = {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })) do
    local row, column, details = mark[2], mark[3], mark[4]
    if details.hl_group == "DiagnosticUnderlineError" then
      vim.list_extend(texts, vim.api.nvim_buf_get_text(0, row, column, details.end_row, details.end_col, {}))
    end
  end
  return texts
end

vim.lsp.enable("agents_lsp")
vim.cmd.edit("AGENTS.md")
wait_for("the underline", function()
  return #underlined() > 0
end)
local seen = { underlined = underlined() }

vim.fn.mkdir("docs")
vim.fn.writefile({ "Write short sentences." }, "docs/style.md")
wait_for("the underline to go", function()
  return #underlined() == 0 and #vim.diagnostic.get(0) == 0
end)

vim.fn.search("@")
vim.lsp.buf.hover()
wait_for("the hover", function()
  return vim.b.lsp_floating_preview ~= nil
end)
seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, true)
io.stdout:write(vim.json.encode(seen))
