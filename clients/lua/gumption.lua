-- A client for Gumption's AI server. It needs LuaSocket, and Lua 5.1 to 5.4 or LuaJIT.

local socket = require("socket")

local gumption = {}

--- JSON's null, for the places where nil would leave a hole.
gumption.null = setmetatable({}, { __tostring = function() return "null" end })

local null = gumption.null
local MAX_DEPTH = 200
local CHUNK_BYTES = 65536

-- Writing JSON ---------------------------------------------------------------------------------------------

local function escape(char) return string.format("\\u%04x", char:byte()) end

local function quote(text) return '"' .. text:gsub('["\\]', "\\%0"):gsub("[^ -\255]", escape) .. '"' end

local function numeral(number)
  if number ~= number then return '"nan"' end
  if number == math.huge then return '"inf"' end
  if number == -math.huge then return '"-inf"' end
  if math.type and math.type(number) == "integer" then return string.format("%d", number) end
  if number == 0 and 1 / number < 0 then return "-0.0" end
  -- Some locales write a decimal comma.
  return (string.format("%.17g", number):gsub("[^%de+-]+", "."))
end

local function write(value, out, depth)
  local kind = type(value)
  if kind == "number" then
    out[#out + 1] = numeral(value)
  elseif kind == "string" then
    out[#out + 1] = quote(value)
  elseif kind == "boolean" or value == null then
    out[#out + 1] = tostring(value)
  elseif kind == "nil" then
    error("a list has a hole in it; use gumption.null", 0)
  elseif kind ~= "table" then
    error("a " .. kind .. " cannot be sent", 0)
  elseif depth > MAX_DEPTH then
    error("a table holds itself, or is nested too deeply", 0)
  else
    local names, length = {}, 0
    for key in pairs(value) do
      if type(key) == "string" then names[#names + 1] = key else length = length + 1 end
    end
    if length > 0 and #names > 0 then error("a table mixes names with other keys", 0) end
    -- The order of pairs() differs between runs, and a request must not.
    table.sort(names)
    out[#out + 1] = length > 0 and "[" or "{"
    for index = 1, length + #names do
      if index > 1 then out[#out + 1] = "," end
      if names[index] then out[#out + 1] = quote(names[index]) .. ":" end
      write(value[names[index] or index], out, depth + 1)
    end
    out[#out + 1] = length > 0 and "]" or "}"
  end
end

--- The JSON text of a value. Raises an error for what JSON cannot hold.
function gumption.encode(value)
  local out = {}
  write(value == nil and null or value, out, 0)
  return table.concat(out)
end

-- Reading JSON ---------------------------------------------------------------------------------------------

local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", ['"'] = '"', ["\\"] = "\\", ["/"] = "/" }
local WORDS = { ["true"] = true, ["false"] = false, null = null }

local function expected(what, at) error(string.format("expected %s at byte %d", what, at), 0) end

local function skip(text, at) return text:match("^[ \t\r\n]*()", at) end

local function utf8_bytes(code)
  if code < 0x80 then return string.char(code) end
  local tail, room = "", 0x40
  repeat
    tail = string.char(0x80 + code % 0x40) .. tail
    code, room = math.floor(code / 0x40), room / 2
  until code < room
  return string.char(0x100 - 2 * room + code) .. tail
end

local function read_escape(text, at)
  local plain = ESCAPES[text:sub(at + 1, at + 1)]
  if plain then return plain, at + 2 end
  local high, low = text:match("^\\u([dD][89abAB]%x%x)\\u([dD][c-fC-F]%x%x)", at)
  if high then
    return utf8_bytes(0x10000 + (tonumber(high, 16) - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00), at + 12
  end
  return utf8_bytes(tonumber(text:match("^\\u(%x%x%x%x)", at) or expected("an escape", at), 16)), at + 6
end

local function read_string(text, at)
  if text:sub(at, at) ~= '"' then expected("a string", at) end
  local parts = {}
  at = at + 1
  while true do
    local stop = text:find('["\\]', at) or expected("a closing quote", #text + 1)
    parts[#parts + 1] = text:sub(at, stop - 1)
    if text:sub(stop, stop) == '"' then return table.concat(parts), stop + 1 end
    parts[#parts + 1], at = read_escape(text, stop)
  end
end

local function read(text, at, depth)
  at = skip(text, at)
  local first = text:sub(at, at)
  if first == '"' then return read_string(text, at) end
  if first ~= "[" and first ~= "{" then
    local word = text:match("^[%w.+-]*", at)
    local value = WORDS[word]
    if value == nil then
      value = word:find("^%-?%d[%d.eE+-]*$") and tonumber(word) or expected("a value", at)
    end
    return value, at + #word
  end
  if depth > MAX_DEPTH then expected("less nesting", at) end
  local result, closer = {}, first == "[" and "]" or "}"
  at = skip(text, at + 1)
  if text:sub(at, at) == closer then return result, at + 1 end
  while true do
    if first == "[" then
      result[#result + 1], at = read(text, at, depth + 1)
    else
      local name, value
      name, at = read_string(text, skip(text, at))
      at = text:match("^[ \t\r\n]*:()", at) or expected('":"', at)
      value, at = read(text, at, depth + 1)
      if value ~= null then result[name] = value end
    end
    at = skip(text, at)
    local char = text:sub(at, at)
    if char == closer then return result, at + 1 end
    if char ~= "," then expected('"," or "' .. closer .. '"', at) end
    at = at + 1
  end
end

--- The value of a JSON text. A null is nil in an object, and gumption.null elsewhere.
function gumption.decode(text)
  local value, at = read(text, 1, 0)
  if skip(text, at) <= #text then expected("the end", at) end
  return value
end

-- The connection -------------------------------------------------------------------------------------------

local Failure = {
  __tostring = function(failure) return failure.message end,
  __concat = function(left, right) return tostring(left) .. tostring(right) end,
}

local function failure(kind, message) return setmetatable({ kind = kind, message = message }, Failure) end

local function refusal(reason)
  local err = failure("refused", tostring(reason.message))
  err.code, err.data = reason.code, reason.data
  return err
end

local function new_queue() return { first = 1, last = 0 } end

local function push(queue, item)
  queue.last = queue.last + 1
  queue[queue.last] = item
end

local function pop(queue)
  local item = queue[queue.first]
  queue[queue.first], queue.first = nil, queue.first + 1
  return item
end

local function settle(self, request, result, err)
  self.waiting[request.id], self.answers = nil, self.answers + 1
  request.done, request.result, request.err = true, result, err
  if request.callback then push(self.settled, request) end
end

local function hang_up(self, message)
  if self.closed then return end
  self.closed = failure("closed", message)
  self.socket:close()
  self.outbox = new_queue()
  local ids = {}
  for id in pairs(self.waiting) do ids[#ids + 1] = id end
  table.sort(ids)
  for _, id in ipairs(ids) do settle(self, self.waiting[id], nil, self.closed) end
end

local function accept(self, line)
  local ok, answer = pcall(gumption.decode, line)
  if not ok or type(answer) ~= "table" or answer.jsonrpc ~= "2.0" then
    return hang_up(self, "the answer is not JSON-RPC; is this a Gumption server?")
  end
  local err = type(answer.error) == "table" and refusal(answer.error) or nil
  local id = answer.id
  if id == nil and err then
    -- The server could not read an id. With several requests out, nobody can say which one was lost.
    id = next(self.waiting)
    if id == nil or next(self.waiting, id) then
      return hang_up(self, "the server refused a message: " .. err)
    end
  end
  if not self.waiting[id] then return end
  if not err and answer.result == nil then answer.result = null end
  settle(self, self.waiting[id], answer.result, err)
end

local function receive(self)
  while not self.closed do
    local chunk, reason, partial = self.socket:receive(CHUNK_BYTES)
    chunk = chunk or partial or ""
    local at = 1
    while true do
      local stop = chunk:find("\n", at, true)
      if not stop then break end
      local line = table.concat(self.inbox) .. chunk:sub(at, stop - 1)
      self.inbox, at = {}, stop + 1
      accept(self, line)
    end
    if at <= #chunk then self.inbox[#self.inbox + 1] = chunk:sub(at) end
    if reason == "timeout" then return end
    if reason then hang_up(self, "the connection was lost: " .. reason) end
  end
end

local function flush(self)
  while self.outbox[self.outbox.first] do
    local sent, reason, partial = self.socket:send(self.outbox[self.outbox.first], self.sent + 1)
    if sent then
      pop(self.outbox)
      self.sent = 0
    elseif reason == "timeout" then
      self.sent = partial
      return
    else
      receive(self) -- The server may have said why before it left.
      return hang_up(self, "the connection was lost: " .. reason)
    end
  end
end

local function pump(self, timeout, finished)
  local deadline = socket.gettime() + timeout
  while true do
    flush(self)
    receive(self)
    local left = deadline - socket.gettime()
    if self.closed or finished() or left <= 0 then return end
    socket.select({ self.socket }, { self.outbox[self.outbox.first] and self.socket }, math.min(left, 60))
  end
end

local Client = {}
Client.__index = Client

--- Start a request without waiting. `poll` fills in its `done`, `result` and `err`, and calls the callback.
function Client:send(method, params, callback)
  local request = { id = self.last_id + 1, done = false, callback = callback }
  local message = { jsonrpc = "2.0", id = request.id, method = method, params = params }
  local ok, text = pcall(gumption.encode, message)
  if not ok then error(string.format("the params of %s: %s", tostring(method), text), 2) end
  self.last_id = request.id
  if self.closed then
    settle(self, request, nil, self.closed)
  else
    self.waiting[request.id] = request
    push(self.outbox, text .. "\n")
    flush(self)
  end
  return request
end

--- Take in answers and run their callbacks, waiting up to `timeout` seconds (default 0) for the first.
--- Returns true, or nil and an error once the connection has ended.
function Client:poll(timeout)
  local settled, answers = self.settled, self.answers
  pump(self, timeout or 0, function() return self.answers > answers or settled[settled.first] end)
  -- A callback that sends again on a closed connection must not keep this loop alive.
  local last = settled.last
  while settled.first <= last do
    local request = pop(settled)
    request.callback(request.result, request.err)
  end
  if self.closed then return nil, self.closed end
  return true
end

--- Send a request and wait for it. Returns the result, or nil and an error. It runs no callbacks.
function Client:call(method, params, timeout)
  timeout = timeout or self.timeout
  local request = self:send(method, params)
  pump(self, timeout, function() return request.done end)
  if request.done then return request.result, request.err end
  return nil, failure("timeout", string.format("no answer to %s in %g s", method, timeout))
end

function Client:close() hang_up(self, "the connection is closed") end

--- Options: host, port, token, and timeout in seconds. Returns a client, or nil and an error.
function gumption.connect(options)
  options = options or {}
  local host, port, timeout = options.host or "127.0.0.1", options.port or 7733, options.timeout or 60
  local tcp, reason = socket.tcp()
  local connected
  if tcp then
    tcp:settimeout(math.min(timeout, 3600))
    connected, reason = tcp:connect(host, port)
    if not connected then tcp:close() end
  end
  if not connected then
    return nil, failure("closed", string.format("cannot connect to %s:%s: %s", host, port, reason))
  end
  tcp:settimeout(0)
  tcp:setoption("tcp-nodelay", true)
  local client = setmetatable({
    socket = tcp, timeout = timeout, last_id = 0, answers = 0, sent = 0,
    inbox = {}, outbox = new_queue(), waiting = {}, settled = new_queue(),
  }, Client)
  if options.token then
    local _, err = client:call("auth", { token = options.token })
    if err then
      client:close()
      return nil, err
    end
  end
  return client
end

return gumption
