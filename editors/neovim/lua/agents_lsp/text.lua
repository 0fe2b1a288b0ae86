-- How the views write figures, paths and rows.

local M = {}

--- A group of more rows than this starts folded.
M.LONG = 12

function M.figure(number)
  return (tostring(number):reverse():gsub("%d%d%d", "%0,"):gsub(",$", ""):reverse())
end

function M.tokens(number)
  return ("~%s token%s"):format(M.figure(number), number == 1 and "" or "s")
end

--- From `folder` if it lies there. The server gives real paths.
function M.path(path, folder)
  local real = folder and vim.uv.fs_realpath(folder)
  return real and (vim.fs.relpath(folder, path) or vim.fs.relpath(real, path)) or vim.fn.fnamemodify(path, ":~")
end

--- Adds a line made of `{ text, highlight }` pieces to a page, and returns its number.
function M.add_line(page, pieces)
  local number, line = #page.lines + 1, ""
  for _, piece in ipairs(pieces) do
    local text = piece[1]:gsub("%c", " ")
    if piece[2] then
      table.insert(page.marks, { number, #line, { end_col = #line + #text, hl_group = piece[2] } })
    end
    line = line .. text
  end
  page.lines[number] = line
  return number
end

return M
