-- Edits fixtures/editor/sum.mir as a user would. Neovim exits with 1 if a step fails.

local function await(what, condition)
  assert(vim.wait(20000, condition, 10), "waited in vain for " .. what)
end

local function shows(text, buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), "\n"):find(text, 1, true)
end

local function move_to(pattern)
  assert(vim.fn.search(pattern, "cw") > 0, "no " .. pattern)
end

local function session()
  await("the server", function()
    return vim.lsp.buf.server_ready and vim.lsp.buf.server_ready()
      or vim.lsp.get_clients and vim.lsp.get_clients()[1]
  end)

  vim.cmd([[%s/implicit-def \$eflags/&, implicit $mxcssr/]])
  await("a diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
  local found = vim.diagnostic.get(0)[1]
  local marked = vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col)
  assert(marked == "$mxcssr", "the diagnostic marks " .. marked)

  vim.ui.select = function(items, _, choose) choose(items[1], 1) end
  move_to("mxcssr")
  vim.lsp.buf.code_action()
  await("the fix", function() return not shows("mxcssr") and #vim.diagnostic.get(0) == 0 end)
  vim.cmd([[s/, implicit \$mxcsr//]])

  move_to([[\*/, \zs%0]])
  vim.lsp.buf.rename("7")
  await("the new number", function() return shows("virtual-reg: '%7'") end)
  vim.lsp.buf.definition()
  await("the jump", function() return vim.api.nvim_get_current_line() == "    %7 = COPY $edi" end)

  move_to("%3")
  vim.lsp.buf.rename("next")
  await("the new name", function() return shows("$eax = COPY %next") end)

  move_to("0x7c000000")
  vim.lsp.buf.hover()
  await("the hover", function()
    local popup = vim.api.nvim_list_wins()[2]
    return popup and shows("96.88%", vim.api.nvim_win_get_buf(popup))
  end)
  vim.cmd("write")
end

local passed, why = pcall(session)
if not passed then
  io.stderr:write(why, "\n")
end
vim.cmd(passed and "qall!" or "cquit")
