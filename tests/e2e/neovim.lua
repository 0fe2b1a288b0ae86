-- Run by test_neovim.py with the name of a scenario. Prints what a user would see, as JSON.

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 20), "timed out waiting for " .. what)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
end

local function title_of(window)
  return vim.api.nvim_eval_statusline(vim.wo[window].winbar, { winid = window, maxwidth = 200 }).str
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

local function run_lens(number)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local lens = client:request_sync("textDocument/codeLens", params, 30000).result[number or 1]
  lens = lens.command and lens or client:request_sync("codeLens/resolve", lens, 30000).result
  client:exec_cmd(lens.command, { bufnr = 0 })
end

--- Waits until a view has `text` in its title or its lines, and returns its window.
local function wait_for_view(name, text)
  local window
  wait_for(text .. " in the " .. name, function()
    window = vim.fn.bufwinid("agents-lsp://" .. name)
    return window ~= -1 and (title_of(window) .. text_of(vim.fn.winbufnr(window))):find(text, 1, true) ~= nil
  end)
  return window
end

local function view_with(name, text)
  local window = wait_for_view(name, text)
  return { title = title_of(window), text = text_of(vim.fn.winbufnr(window)) }
end

--- The lines of this window that no closed fold hides.
local function unfolded_lines()
  local lines = {}
  for number, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
    if vim.list_contains({ -1, number }, vim.fn.foldclosed(number)) then
      table.insert(lines, vim.trim(line))
    end
  end
  return lines
end

local function press_on(text, keys)
  assert(vim.fn.search("\\V" .. text, "cw") > 0, "no line has " .. text)
  press(keys)
end

--- Returns a list that grows by each message to a server, as JSON.
local function record_messages()
  local messages = {}
  vim.lsp.config("agents_lsp", {
    cmd = function(dispatchers)
      local connection = vim.lsp.rpc.start({ "agents-lsp", "serve" }, dispatchers)
      for _, kind in ipairs({ "request", "notify" }) do
        local send = connection[kind]
        connection[kind] = function(method, params, ...)
          table.insert(messages, vim.json.encode({ method, params }))
          return send(method, params, ...)
        end
      end
      return connection
    end,
  })
  return messages
end

local function wait_for_status(text)
  local status
  wait_for(text .. " in the status line", function()
    status = vim.api.nvim_eval_statusline(vim.o.statusline, {}).str
    return status:find(text, 1, true) ~= nil
  end)
  return status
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
  seen.prompt, seen.title = text_of(vim.api.nvim_win_get_buf(window)), title_of(window)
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
  seen.before, seen.title = text_of(buffer), title_of(window)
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
    return title_of(window):find("claude") ~= nil
  end))
  seen.claude = text_of(vim.api.nvim_win_get_buf(window))
  seen.windows = #vim.api.nvim_list_wins()
  return seen
end

function scenarios.live()
  local messages, runs, questions, answer = {}, {}, {}, 2
  vim.notify = function(message)
    table.insert(messages, message)
  end
  open_instructions()
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local request = client.request
  client.request = function(self, method, params, ...)
    if params.command == "agentsLsp.renderLivePrompt" then
      table.insert(runs, { params.arguments[1].host, #(params.arguments[1]["for"] or {}) })
    end
    return request(self, method, params, ...)
  end
  vim.fn.confirm = function(question)
    table.insert(questions, question)
    return answer
  end
  local function run(host, list, length)
    vim.cmd.AgentsPromptLive({ args = { host } })
    wait_for("an answer for " .. tostring(host), function()
      return #list >= length
    end)
  end
  vim.cmd.edit("src/billing/tax.ts")
  run("cursor", messages, 1)
  run("claude", questions, 1)
  local seen = { when_refused = #runs, runs = runs, questions = questions, cursor = messages[1] }
  answer = 1
  run(nil, runs, 1)
  seen.view = view_with("prompt", "Live prompt")
  seen.top = vim.fn.line("w0", wait_for_view("prompt", "Live prompt"))
  client.handlers["agentsLsp/didChange"]()
  vim.cmd.edit("src/data.json")
  vim.wait(100)
  run("pi", runs, 2)
  return seen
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

function scenarios.follow()
  local messages = record_messages()
  vim.cmd.edit("one/src/billing/tax.ts")
  local seen = { servers_before = #vim.lsp.get_clients({ _uninitialized = true }) }
  vim.cmd.AgentsPrompt()
  seen.tax = view_with("prompt", "tax.ts")
  -- Until the server's first scan has ended, it may still ask for a new render.
  local count
  repeat
    count = #messages
    vim.wait(1000)
  until count == #messages
  press("oconst typed = 1;<Esc>")
  vim.wait(1000)
  seen.sent_on_typing = #messages - count
  vim.cmd.edit("one/src/data.json")
  seen.data = view_with("prompt", "data.json")
  vim.cmd.edit("two/main.py")
  seen.other = view_with("prompt", "Second repository")
  vim.cmd.edit("one/.claude/skills/ship/SKILL.md")
  seen.skill = view_with("prompt", "ship invoked")
  seen.messages = messages
  return seen
end

function scenarios.no_file_or_project()
  vim.cmd.AgentsPrompt()
  local seen = { unnamed = view_with("prompt", "Be brief.") }
  vim.cmd.edit("src/billing/new.ts")
  seen.new = view_with("prompt", "new.ts")
  vim.cmd("AgentsPrompt claude")
  vim.cmd.edit(vim.fs.normalize("~/scratch/a.py"))
  seen.outside = view_with("prompt", "a.py")
  seen.roots = vim.tbl_map(function(client)
    return client.root_dir or false
  end, vim.lsp.get_clients())
  return seen
end

function scenarios.choice()
  local seen = {}
  vim.cmd.edit("src/billing/tax.ts")
  seen.offered = vim.fn.getcompletion("AgentsPrompt claude ", "cmdline")
  vim.cmd("AgentsPrompt claude critic")
  seen.subagent = view_with("prompt", "subagent critic")
  vim.cmd("AgentsPrompt codex")
  wait_for_view("prompt", "Prompt for codex")
  vim.notify = function(message)
    seen.refusal = message
  end
  vim.cmd("AgentsPrompt nobody")
  wait_for("the refusal", function()
    return seen.refusal ~= nil
  end)
  vim.cmd.edit("src/data.json")
  seen.kept = view_with("prompt", "data.json")
  return seen
end

function scenarios.second_lens()
  open_instructions()
  vim.cmd("AgentsPrompt claude")
  wait_for_view("prompt", "Prompt for claude")
  run_lens(2)
  wait_for_view("prompt", "Prompt for codex")
  press("GoOne more line.<Esc>")
  return view_with("prompt", "One more line.")
end

function scenarios.folds()
  vim.cmd.edit("src/billing/tax.ts")
  vim.cmd.AgentsPrompt()
  local window, seen = wait_for_view("prompt", "Round half up."), {}
  vim.api.nvim_set_current_win(window)
  press_on("Round half up.", "zc")
  seen.fold = vim.fn.foldtextresult(vim.fn.line("."))
  vim.fn.writefile({ "Changed on disk.", "", "Twice." }, "CLAUDE.md")
  wait_for_view("prompt", "Changed on disk.")
  seen.fold_after_edit = vim.fn.foldtextresult(vim.fn.search("Round half up.", "nw"))
  press("gO")
  seen.symbols = vim.api.nvim_buf_get_lines(0, 0, -1, true)
  press_on("src/billing/CLAUDE.md", "<CR>")
  seen.is_in_prompt = vim.api.nvim_get_current_win() == window
  press("<CR>")
  seen.source = vim.fn.expand("%:.")
  return seen
end

function scenarios.outline()
  vim.cmd.edit("src/billing/tax.ts")
  vim.cmd.AgentsOutline()
  local window = wait_for_view("outline", "For this file")
  vim.api.nvim_set_current_win(window)
  local seen = { lines = unfolded_lines() }
  vim.fn.search("AGENTS.md")
  seen.whole_row = hover()
  press_on("Listed", "<CR>")
  press_on("ship", "<CR>")
  seen.sent = view_with("prompt", "ship invoked")
  press_on("docs/style.md", "<CR>")
  seen.opened = vim.fn.expand("%:.")
  vim.cmd.edit("src/data.json")
  wait_for_view("outline", "data.json")
  seen.lines_later = vim.api.nvim_win_call(window, unfolded_lines)
  return seen
end

function scenarios.compare()
  vim.cmd.edit("src/billing/tax.ts")
  vim.cmd.AgentsCompare()
  vim.api.nvim_set_current_win(wait_for_view("compare", "CLAUDE.md"))
  local seen = { title = title_of(vim.api.nvim_get_current_win()), lines = unfolded_lines() }
  vim.fn.search("AGENTS.md")
  seen.reasons = hover()
  press("<CR>")
  seen.opened = vim.fn.expand("%:.")
  return seen
end

function scenarios.changes()
  local seen = { said = {} }
  vim.notify = function(message)
    table.insert(seen.said, message)
  end
  local function changed_lines(name, text)
    return vim.api.nvim_win_call(wait_for_view(name, text), function()
      return vim.fn.filter(vim.fn.getline(1, "$"), "diff_hlID(v:key + 1, 1) > 0")
    end)
  end
  open_instructions()
  seen.branches = vim.fn.getcompletion("AgentsPromptChanges ea", "cmdline")
  for count, command in ipairs({ "AgentsPromptChanges", "AgentsPromptChanges no-such-branch" }) do
    vim.cmd(command)
    wait_for("a message", function()
      return #seen.said == count
    end)
  end
  press("GoNot saved.<Esc>")
  vim.cmd("AgentsPromptChanges earlier")
  seen.before, seen.after = changed_lines("before", "at earlier"), changed_lines("after", "now")
  vim.cmd.AgentsPromptChanges()
  seen.before_at_head, seen.tabs = changed_lines("before", "at HEAD"), vim.fn.tabpagenr("$")
  seen.notes = hover()
  press("q")
  seen.left = { tabs = vim.fn.tabpagenr("$"), file = vim.fn.expand("%"), is_diff = vim.wo.diff }
  return seen
end

function scenarios.status()
  vim.notify = function() end
  dofile(arg[2])
  vim.cmd.edit("CLAUDE.md")
  local instructions = vim.api.nvim_get_current_buf()
  vim.cmd.split("src/billing/tax.ts")
  local seen = { running = wait_for_status("Claude Code") }
  local client = vim.lsp.get_clients()[1]
  vim.uv.kill(vim.api.nvim_get_proc_children(vim.uv.os_getpid())[1], "sigkill")
  wait_for_status("agents-lsp: failed")
  vim.cmd.AgentsPrompt()
  seen.restarted = wait_for_status("Claude Code")
  seen.is_new_server = vim.lsp.get_clients()[1].id ~= client.id
  vim.api.nvim_buf_set_lines(instructions, -1, -1, true, { "@nope.md" })
  wait_for("a diagnostic from the new server", function()
    return vim.iter(vim.diagnostic.get(instructions)):any(function(each)
      return each.message:find("nope.md", 1, true) ~= nil
    end)
  end)
  return seen
end

function scenarios.no_server()
  local seen = {}
  vim.notify = function(message)
    seen.said = message:match("^agents%-lsp:.*") or seen.said
  end
  dofile(arg[2])
  vim.lsp.config("agents_lsp", { cmd = vim.list_slice(arg, 3) })
  vim.cmd.edit("src/billing/tax.ts")
  seen.status = wait_for_status("agents-lsp:")
  vim.cmd.AgentsPrompt()
  wait_for("the message", function()
    return seen.said ~= nil
  end)
  return seen
end

--- In a second Neovim, whose keys arrive one by one as a user's do.
function scenarios.typing()
  local command = { vim.v.progpath, "--clean", "--embed", "--headless", "-n", "-u", arg[2], "CLAUDE.md" }
  local editor = vim.fn.jobstart(command, { rpc = true })
  local function value_of(code)
    return vim.rpcrequest(editor, "nvim_exec_lua", "return " .. code, {})
  end
  local function wait_until(code)
    wait_for(code, function()
      return value_of(code)
    end)
  end
  local function type_in(keys)
    for key in keys:gmatch(".") do
      vim.rpcrequest(editor, "nvim_input", key)
      vim.wait(30)
    end
  end
  wait_until("#vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0")
  local seen = {}
  type_in("Go@")
  wait_until("vim.fn.pumvisible() == 1")
  type_in("docs/")
  wait_until("vim.fn.pumvisible() == 1")
  type_in("st")
  seen.typed = value_of("vim.api.nvim_get_current_line()")
  wait_until("vim.inspect(vim.fn.complete_info().items):find('style.md') ~= nil")
  vim.rpcrequest(editor, "nvim_input", "<C-n><C-y><Esc>")
  wait_until("vim.fn.mode() == 'n'")
  seen.accepted = value_of("vim.api.nvim_get_current_line()")
  vim.fn.jobstop(editor)
  return seen
end

function scenarios.hover_and_hint()
  vim.cmd.edit("CLAUDE.md")
  wait_for_server()
  vim.lsp.inlay_hint.enable()
  wait_for("the hint", function()
    return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0
  end)
  vim.fn.search("@", "c")
  return { hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label, hover = hover() }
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
  vim.lsp.enable("agents_lsp", false)
  local roots = {}
  for _, name in ipairs(vim.list_slice(arg, 2)) do
    roots[name] = false
    local buffer = vim.fn.bufadd(name)
    vim.fn.bufload(buffer)
    vim.lsp.config.agents_lsp.root_dir(buffer, function(root)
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
