local Pace = require("game.sim.viewer.pace")

describe("the viewer's pace", function()
  local time, ticks, pace

  -- Runs frames for this long, each of which costs `draw` seconds and `step` for each of its ticks.
  local function play(seconds, draw, step)
    local finish, frame, longest = time + seconds, 0, 0
    while time < finish do
      local start = time
      pace:advance(frame, function() ticks, time = ticks + 1, time + step end)
      time = time + draw
      frame = time - start
      longest = math.max(longest, frame)
    end
    return longest
  end

  before_each(function()
    time, ticks = 0, 0
    pace = Pace.new(60, function() return time end)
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

  it("does not race to make up for a stall", function()
    assert.equal(30, (pace:advance(3600, function() end)))
  end)

  it("goes faster and slower within bounds", function()
    pace:shift(2)
    play(10, 0.02, 0)
    assert.near(4 * 600, ticks, 10)
    pace:shift(-100)
    assert.equal(1 / 8, pace:speed())
    pace:shift(100)
    assert.equal(16, pace:speed())
  end)

  it("takes no step while paused, but one for each single step", function()
    pace:togglePause()
    play(1, 0.02, 0)
    assert.equal(0, ticks)
    pace:single()
    pace:single()
    play(3, 0.02, 1)
    assert.equal(2, ticks)
  end)

  it("stops at a step that gives false", function()
    assert.same({ 1, true }, { pace:advance(0.25, function() return false end) })
  end)
end)
