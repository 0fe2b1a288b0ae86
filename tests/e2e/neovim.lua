-- Run by test_neovim.py with the name of a scenario. Prints what a user would see, as JSON.

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 20), "timed out waiting for " .. what)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
end

local function wait_for_text(buffer, text)
  wait_for(text, function()
    return text_of(buffer):find(text, 1, true) ~= nil
  end)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

local function underlines()
  return vim.tbl_filter(function(mark)
    return mark[4].hl_group == "DiagnosticUnderlineError"
  end, vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true }))
end

local function wait_for_underlines(count)
  wait_for(count .. " underlines", function()
    return #underlines() == count
  end)
end

local function wait_for_server()
  wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) > 0
  end)
end

local function open_instructions()
  vim.cmd.edit("AGENTS.md")
  wait_for_server()
  vim.fn.search("@", "c")
end

local function hover()
  press("K")
  wait_for("the hover", function()
    return vim.b.lsp_floating_preview ~= nil
  end)
  return text_of(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))
end

local function complete(keys)
  -- Insert mode lasts only as long as the keys do, so one of them has to wait for the menu.
  vim.keymap.set("i", "<F2>", function()
    wait_for("the menu", function()
      return #vim.fn.complete_info({ "items" }).items > 0
    end)
  end)
  vim.o.completeopt = "menuone,noinsert"
  press(keys .. "<C-x><C-o><F2><C-y><Esc>")
  return vim.api.nvim_get_current_line()
end

local function other_window()
  wait_for("the split", function()
    return #vim.api.nvim_list_wins() == 2
  end)
  return vim.iter(vim.api.nvim_list_wins()):find(function(window)
    return window ~= vim.api.nvim_get_current_win()
  end)
end

local function run_lens()
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local lens = client:request_sync("textDocument/codeLens", params, 30000).result[1]
  lens = lens.command and lens or client:request_sync("codeLens/resolve", lens, 30000).result
  client:exec_cmd(lens.command, { bufnr = 0 })
end

local scenarios = {}

function scenarios.diagnostic_and_hover()
  open_instructions()
  wait_for_underlines(1)
  local _, row, column, details = unpack(underlines()[1])
  local seen = { underlined = vim.api.nvim_buf_get_text(0, row, column, details.end_row, details.end_col, {}) }
  vim.fn.mkdir("docs")
  vim.fn.writefile({ "Write short sentences." }, "docs/style.md")
  wait_for_underlines(0)
  seen.hover = hover()
  return seen
end

function scenarios.completion()
  open_instructions()
  return { line = complete("Go😀 日本語 @docs/st") }
end

function scenarios.bundle()
  vim.cmd.edit("config/prompt/tools.jsonc")
  wait_for_server()
  local seen = { line = complete('o"dep') }
  vim.fn.search("deploy", "b")
  press("<C-]>")
  seen.definition = vim.fn.expand("%:t")
  wait_for_server()
  seen.hover = hover()
  return seen
end

function scenarios.quick_fix()
  open_instructions()
  wait_for_underlines(1)
  vim.ui.select = function(items, _, choose)
    choose(items[1])
  end
  press("gra")
  wait_for_text(0, "@docs/style.md")
  wait_for_underlines(0)
  return { text = text_of(0) }
end

function scenarios.skill()
  vim.cmd.edit(".claude/skills/ship/SKILL.md")
  wait_for_server()
  press("3GA:<Esc>")
  wait_for("the diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  local diagnostic = vim.diagnostic.get(0)[1]
  vim.ui.select = function(items, _, choose)
    choose(items[1])
  end
  press("gra")
  wait_for("the fix", function()
    return #vim.diagnostic.get(0) == 0
  end)
  local seen = { code = diagnostic.code, line = diagnostic.lnum + 1, text = text_of(0) }
  run_lens()
  local window = other_window()
  seen.prompt, seen.title = text_of(vim.api.nvim_win_get_buf(window)), vim.wo[window].winbar
  return seen
end

function scenarios.toml()
  vim.cmd.edit(".gemini/commands/go.toml")
  wait_for_server()
  return { line = complete("0f@a{docs/st") }
end

function scenarios.other_agents()
  local seen = {}
  for _, name in ipairs({ "a/.cursor/rules/x.mdc", "b/.cursorrules", "c/.github/copilot-instructions.md" }) do
    vim.cmd.edit(name)
    wait_for_server()
    table.insert(seen, vim.fs.basename(vim.lsp.get_clients({ bufnr = 0 })[1].root_dir))
  end
  return seen
end

function scenarios.rename()
  open_instructions()
  local seen = {}
  vim.ui.input = function(options, confirm)
    seen.offered = options.default
    confirm("my guides/文体.md")
  end
  press("grn")
  wait_for_text(0, "my guides")
  vim.cmd("silent wall")
  return seen
end

function scenarios.prompt()
  open_instructions()
  local seen = { hosts = vim.fn.getcompletion("AgentsPrompt p", "cmdline") }
  vim.cmd("AgentsPrompt pi")
  local window = other_window()
  local buffer = vim.api.nvim_win_get_buf(window)
  seen.before, seen.title = text_of(buffer), vim.wo[window].winbar
  press("GoAlso @docs/tests.md<Esc>")
  wait_for_text(buffer, "Test first.")
  seen.modifiable = vim.bo[buffer].modifiable
  vim.api.nvim_set_current_win(window)
  vim.fn.search("Test first")
  press("<CR>")
  seen.source = vim.fn.expand("%:t")
  return seen
end

function scenarios.hosts()
  open_instructions()
  local seen = { offered = vim.fn.getcompletion("AgentsPrompt ", "cmdline") }
  local source = vim.api.nvim_get_current_win()
  vim.cmd("AgentsPrompt codex")
  local window = other_window()
  seen.codex = text_of(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_set_current_win(source)
  vim.cmd("AgentsPrompt claude")
  assert(vim.wait(20000, function()
    return vim.wo[window].winbar:find("claude") ~= nil
  end))
  seen.claude = text_of(vim.api.nvim_win_get_buf(window))
  seen.windows = #vim.api.nvim_list_wins()
  return seen
end

function scenarios.live()
  open_instructions()
  local client, commands, answer = vim.lsp.get_clients({ bufnr = 0 })[1], {}, 2
  local shown = { host = "pi", text = "Built live", tokens = 3, segments = {}, messages = {}, skipped = {}, notes = {} }
  shown.listed, shown.listed_tokens = {}, 0
  local request = client.request
  client.request = function(self, method, params, on_answer, ...)
    if method ~= "workspace/executeCommand" then
      return request(self, method, params, on_answer, ...)
    end
    table.insert(commands, params.command)
    on_answer(nil, shown)
  end
  vim.notify = function() end
  vim.fn.confirm = function()
    return answer
  end
  vim.cmd.AgentsPromptLive()
  local when_refused = #commands
  answer = 1
  vim.cmd.AgentsPromptLive()
  require("agents_lsp.prompt").refresh()
  return { when_refused = when_refused, commands = commands, text = text_of(vim.fn.bufnr("agents-lsp://prompt")) }
end

function scenarios.lens()
  open_instructions()
  run_lens()
  wait_for("the prompt", function()
    return vim.iter(vim.api.nvim_list_wins()):any(function(window)
      return text_of(vim.api.nvim_win_get_buf(window)):find("Write short sentences.", 1, true) ~= nil
    end)
  end)
  return { has_split = vim.fn.bufexists("agents-lsp://prompt") == 1 }
end

function scenarios.health()
  local function report()
    vim.cmd("silent checkhealth agents_lsp")
    wait_for_text(0, "The config is enabled")
    local text = text_of(0)
    vim.cmd.bwipeout()
    return text
  end
  open_instructions()
  local seen = { found = report() }
  vim.lsp.config("agents_lsp", { cmd = { "no-such-program" } })
  seen.missing = report()
  return seen
end

function scenarios.roots()
  local roots = {}
  for _, name in ipairs(vim.list_slice(arg, 2)) do
    roots[name] = false
    vim.lsp.config.agents_lsp.root_dir(vim.fn.bufadd(name), function(root)
      roots[name] = vim.fn.fnamemodify(root, ":t")
    end)
  end
  return roots
end

vim.o.verbose = 0
vim.lsp.enable("agents_lsp")
-- With 'verbose' off, Neovim would fail without a word.
local has_passed, seen = xpcall(scenarios[arg[1]], debug.traceback)
if not has_passed then
  io.stderr:write(seen)
  vim.cmd.cquit()
end
io.stdout:write(vim.json.encode(seen))
