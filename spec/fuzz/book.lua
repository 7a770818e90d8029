-- What the files of recipes/ fill in. `of` has each function's recipe. `obtain(kind)` gives an
-- object of that kind, and `scratch` is a file to write: the session sets both. A function of
-- `restraints` changes a call's arguments, once they are spoiled, so that it harms nothing else.
-- `root` is the checkout's folder, with its last slash.
local book = { of = {}, makers = {}, most = {}, restraints = {}, obtain = nil, scratch = nil }

-- Names the call that makes each kind of object.
function book.makes(calls)
  for kind, call in pairs(calls) do book.makers[kind] = call end
end

-- Gives the largest costly number that each call may get: see wild.lua.
function book.caps(numbers)
  for call, most in pairs(numbers) do book.most[call] = most end
end

return book
