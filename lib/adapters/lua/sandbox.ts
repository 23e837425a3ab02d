/** A real check runs a few thousand instructions. */
const MAX_INSTRUCTIONS = 10_000_000;

/**
 * A Lua function of `(script, useOpenLibs, obj, now)`. It runs the script among the globals that Argo CD's checks
 * have, less those that reach outside or load code. It returns lines: the kind of result, a status, and a message.
 */
export const SANDBOX = `function(script, useOpenLibs, obj, now)
  local function copy(from, names)
    local to = {}
    for name in string.gmatch(names, "%S+") do to[name] = from[name] end
    return to
  end
  local env = copy(_G, [[assert error getmetatable ipairs next pairs pcall rawequal rawget rawset select
    setmetatable tonumber tostring type xpcall]])
  env._G, env._VERSION, env.obj, env.actionParams = env, "Lua 5.1", obj, {}
  env.print = function() end

  -- Lua 5.1 has these, and Lua 5.2 has moved or dropped them.
  env.unpack = table.unpack
  env.table = copy(table, "concat insert remove sort")
  env.table.getn = function(list) return #list end
  env.table.maxn = function(list)
    local highest = 0
    for key in pairs(list) do
      if type(key) == "number" and key > highest then highest = key end
    end
    return highest
  end

  -- Local time is UTC, as in Argo CD's containers.
  env.os = { difftime = function(later, earlier) return later - (earlier or 0) end }
  env.os.date = function(format, time)
    return os.date("!" .. string.gsub(format or "%c", "^!", ""), time or now)
  end
  env.os.time = function(date)
    if date == nil then return now end
    local function field(name, default) return math.floor(tonumber(date[name]) or default) end
    -- Years are counted from March, so that a leap day comes last.
    local months = field("year", -1) * 12 + field("month", -1) - 3
    local year, month = math.floor(months / 12), months % 12
    local leapDays = math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400)
    local days = year * 365 + leapDays + math.floor((153 * month + 2) / 5) + field("day", -1) - 719469
    return days * 86400 + field("hour", 12) * 3600 + field("min", 0) * 60 + field("sec", 0)
  end

  if useOpenLibs then
    env.math = copy(math, [[abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log max min
      modf pi pow rad random randomseed sin sinh sqrt tan tanh]])
    env.math.mod = math.fmod
    env.math.log10 = function(number) return math.log(number, 10) end
    env.string = copy(string, "byte char find gmatch gsub len lower match rep reverse sub upper")
    env.string.gfind = string.gmatch
    -- Argo CD formats with Go, which has the verbs %v and %t, and prints a value that is missing or of another type.
    env.string.format = function(format, ...)
      local values, used = { ... }, 0
      return (string.gsub(format, "%%([-+ #%d.]*)([%a%%])", function(flags, verb)
        if verb == "%" then return "%" end
        used = used + 1
        local fits, text = pcall(string.format, "%" .. flags .. verb, values[used])
        return fits and text or tostring(values[used])
      end))
    end
  end
  -- This decides which methods a string has, as in text:find("a").
  debug.setmetatable("", { __index = env.string })
  env.require = function(name)
    if type(env[name]) ~= "table" then error("module " .. tostring(name) .. " not found", 2) end
    return env[name]
  end

  local check, fault = load(script, "=script", "t", env)
  if not check then return "not-compiled\\n\\n" .. fault end

  local isExhausted = false
  local function stop()
    isExhausted = true
    -- The script may catch the error, so from now on each of its instructions raises it again.
    debug.sethook(stop, "", 1)
    if debug.getinfo(2, "S").source == "=script" then error("too many instructions") end
  end
  debug.sethook(stop, "", ${MAX_INSTRUCTIONS})
  local results = table.pack(pcall(check))
  debug.sethook()
  if isExhausted then return "exhausted" end

  local function text(value) return (type(value) == "string" or type(value) == "number") and value or "" end
  -- Argo CD takes the last value that is returned.
  local result = results.n > 1 and results[results.n] or nil
  if not results[1] then return "failed\\n\\n" .. text(result) end
  if type(result) ~= "table" then result = {} end
  local status = string.match(text(rawget(result, "status")), "^%a+$") or ""
  return "returned\\n" .. status .. "\\n" .. text(rawget(result, "message"))
end`;
