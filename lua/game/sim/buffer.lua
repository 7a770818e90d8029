-- Luau's buffer library: fixed-size, zeroed, little-endian bytes, counted from 0. It is all in C;
-- this file gives it its name and its types.

---@class kessrel.Buffer: userdata

---@alias kessrel.ReadInteger fun(b: kessrel.Buffer, offset: number): integer
---@alias kessrel.ReadFloat fun(b: kessrel.Buffer, offset: number): number
---@alias kessrel.Write fun(b: kessrel.Buffer, offset: number, value: number)

---@class kessrel.buffer
---@field create fun(size: number): kessrel.Buffer
---@field fromstring fun(text: string): kessrel.Buffer
---@field tostring fun(b: kessrel.Buffer): string
---@field len fun(b: kessrel.Buffer): integer
---@field address fun(b: kessrel.Buffer): lightuserdata
---@field copy fun(to: kessrel.Buffer, at: number, from: kessrel.Buffer, start?: number, n?: number)
---@field fill fun(b: kessrel.Buffer, offset: number, value: number, count?: number)
---@field readstring fun(b: kessrel.Buffer, offset: number, count: number): string
---@field writestring fun(b: kessrel.Buffer, offset: number, text: string, count?: number)
---@field readbits fun(b: kessrel.Buffer, bitOffset: number, bitCount: number): integer
---@field writebits fun(b: kessrel.Buffer, bitOffset: number, bitCount: number, value: number)
---@field readi8 kessrel.ReadInteger
---@field writei8 kessrel.Write
---@field readu8 kessrel.ReadInteger
---@field writeu8 kessrel.Write
---@field readi16 kessrel.ReadInteger
---@field writei16 kessrel.Write
---@field readu16 kessrel.ReadInteger
---@field writeu16 kessrel.Write
---@field readi32 kessrel.ReadInteger
---@field writei32 kessrel.Write
---@field readu32 kessrel.ReadInteger
---@field writeu32 kessrel.Write
---@field readf32 kessrel.ReadFloat
---@field writef32 kessrel.Write
---@field readf64 kessrel.ReadFloat
---@field writef64 kessrel.Write
local buffer = require("game.sim.core").buffer

return buffer
