-- Starts `mirkit lsp` for .mir files. Put this in ~/.config/nvim/plugin/.

local client

vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  pattern = "*.mir",
  callback = function(event)
    vim.bo[event.buf].filetype = "mir"
    local config = { name = "mirkit", cmd = { "mirkit", "lsp" } }
    if vim.lsp.start then
      vim.lsp.start(config, { bufnr = event.buf })
    else -- Neovim 0.7
      client = client or vim.lsp.start_client(config)
      vim.lsp.buf_attach_client(event.buf, client)
    end
  end,
})
