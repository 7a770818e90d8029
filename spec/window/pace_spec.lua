local Pace = require("game.sim.window.pace")

describe("a window's pace", function()
  local time, ticks, pace

  -- Runs frames for this long, each of which costs `draw` seconds and `step` for each of its ticks.
  local function play(seconds, draw, step)
    local finish, frame, longest = time + seconds, 0, 0
    while time < finish do
      local start = time
      pace:advance(60 * frame, function() ticks, time = ticks + 1, time + step end)
      time = time + draw
      frame = time - start
      longest = math.max(longest, frame)
    end
    return longest
  end

  before_each(function()
    time, ticks = 0, 0
    pace = Pace.new(function() return time end)
  end)

  for _, rate in ipairs({ 5, 24, 60, 144 }) do
    it(("takes 60 steps a second at %d frames a second"):format(rate), function()
      play(100, 1 / rate, 0)
      assert.near(6000, ticks, 25)
    end)
  end

  it("slows down when the steps cannot keep up, and owes nothing afterwards", function()
    assert.is_true(play(100, 0.01, 0.04) < 0.15)
    assert.is_true(ticks > 2000 and ticks < 2500)
    ticks = 0
    play(1, 0.01, 0)
    assert.near(60, ticks, 2)
  end)

  it("takes no more after a step that gives false", function()
    pace:advance(15, function()
      ticks = ticks + 1
      return false
    end)
    assert.equal(1, ticks)
  end)
end)
