-- Uses a trace as a Neovim user does, and writes what was seen to a JSON file.
local configuration, source, line, trace, report = unpack(arg)
local seen = {}

local function wait_for(description, condition)
  assert(vim.wait(60000, condition, 50), "Gave up waiting for " .. description)
end

local function wait_for_server()
  wait_for("the server to attach", function()
    local client = vim.lsp.get_clients({ bufnr = 0 })[1]
    return client and client.initialized
  end)
end

local function wait_for_file(pattern)
  wait_for(pattern, function()
    return vim.api.nvim_buf_get_name(0):match(pattern) ~= nil
  end)
  return { file = vim.fs.basename(vim.api.nvim_buf_get_name(0)), line = vim.fn.line(".") }
end

local function hover()
  vim.lsp.buf.hover()
  wait_for("the hover", function()
    return vim.b.lsp_floating_preview and vim.api.nvim_win_is_valid(vim.b.lsp_floating_preview)
  end)
  local window = vim.b.lsp_floating_preview
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
  vim.api.nvim_win_close(window, true)
  return table.concat(lines, "\n")
end

dofile(configuration)
vim.cmd.edit(source)
local source_buffer = vim.api.nvim_get_current_buf()
wait_for_server()

vim.cmd.HotlensOpen(trace)
wait_for("lenses", function()
  return #vim.lsp.codelens.get({ bufnr = source_buffer }) > 0
end)
seen.lenses = {}
for _, item in ipairs(vim.lsp.codelens.get({ bufnr = source_buffer })) do
  seen.lenses[tostring(item.lens.range.start.line + 1)] = item.lens.command.title
end

wait_for("diagnostics", function()
  return #vim.diagnostic.get(source_buffer) > 0
end)
seen.severity = vim.diagnostic.severity[vim.diagnostic.get(source_buffer)[1].severity]

vim.fn.cursor(tonumber(line), 1)
vim.fn.search([[\w\+(]], "c")
local name = vim.fn.expand("<cword>")
seen.hover = hover()

-- Stands in for the user, who picks the first entry: the top caller.
vim.fn.inputlist = function(choices)
  seen.choices = choices
  return 1
end
vim.ui.select = function(items, options, choose)
  seen.choices = vim.tbl_map(options.format_item or tostring, items)
  choose(items[1], 1)
end
vim.cmd.normal("grx")
wait_for("the jump to the caller", function()
  return vim.api.nvim_get_current_buf() ~= source_buffer
end)
seen.caller = wait_for_file("%.cs$")

vim.cmd.HotlensStacks()
wait_for_file("%.hotstacks$")
wait_for_server()
vim.fn.search(name .. "(")
seen.frame_hover = hover()
vim.lsp.buf.definition()
seen.definition = wait_for_file("%.cs$")

vim.cmd.HotlensClose()
wait_for("the lenses and diagnostics to go", function()
  return #vim.lsp.codelens.get({ bufnr = source_buffer }) + #vim.diagnostic.get() == 0
end)
vim.fn.writefile({ vim.json.encode(seen) }, report)
