-- Two guards walk to a noise, and the game plays their shout. Start `gumption serve`, then run this.
-- Usage: lua5.4 example.lua [PORT]

package.path = arg[0]:match("^(.-)[^/\\]*$") .. "?.lua;" .. package.path
local gumption = require("gumption")

local GUARD = [[
kind: guard
body: {speed: 3}
senses: {hearing: {range: 1}}
brain:
  - check: noise_age < 1
  - {move_to: noise_pos, within: 1}
  - do: shout
  - emit: all_clear
]]

local function check(result, err)
  if err then
    io.stderr:write(err .. "\n")
    os.exit(1)
  end
  return result
end

local port = tonumber(arg[1] or 7733)
local server = check(gumption.connect({ port = port, token = os.getenv("GUMPTION_TOKEN") }))
local world = "example-lua"
check(server:call("world.create", { world = world, seed = 1, tick_rate = 30 }))
check(server:call("world.load", { world = world, definition = { text = GUARD, format = "yaml" } }))
check(server:call("world.external_action", { world = world, key = "shout" }))
local ids, columns = { "north", "south" }, { pos = { { 0, 0 }, { 12, 3 } } }
check(server:call("entities.create", { world = world, kind = "guard", ids = ids, columns = columns }))
check(server:call("noise", { world = world, pos = { 5, 0 }, radius = 20 }))

local tick, finished, busy = 0, {}, false

local function on_frame(frame, err)
  check(frame, err)
  tick, finished, busy = frame.tick, {}, false
  local guards, positions = frame.read[1], {}
  for index, id in ipairs(guards.ids) do positions[id] = guards.columns.pos[index] end
  for _, event in ipairs(frame.events) do
    if event.type == "action_started" then
      local pos = positions[event.entity]
      print(string.format("tick %d: %s shouts at (%.1f, %.1f)", event.tick, event.entity, pos[1], pos[2]))
      table.insert(finished, { run = event.run, status = "success" })
    elseif event.type == "emitted" then
      print(string.format("tick %d: %s reports %s", event.tick, event.entity, event.name))
    end
  end
end

-- In LÖVE, the body of this loop is love.update, with a poll() that does not wait.
while tick < 90 do
  if not busy then
    busy = true
    local read = { { kind = "guard", columns = { "pos" } } }
    server:send("frame", { world = world, finish = finished, read = read }, on_frame)
  end
  check(server:poll(1 / 30))
end

check(server:call("world.delete", { world = world }))
server:close()
