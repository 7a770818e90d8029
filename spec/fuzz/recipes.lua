-- Arguments that a public function will often accept, so that the fuzzer gets past its checks. A
-- recipe gets the object whose method it is. A function with no recipe is given none.
require("spec.fuzz.recipes.memory")
require("spec.fuzz.recipes.units")
require("spec.fuzz.recipes.kernel")
require("spec.fuzz.recipes.world")
require("spec.fuzz.recipes.state")
require("spec.fuzz.recipes.grid")
require("spec.fuzz.recipes.nav")
require("spec.fuzz.recipes.battle")
require("spec.fuzz.recipes.gpu")
require("spec.fuzz.recipes.model")
require("spec.fuzz.recipes.window")

return require("spec.fuzz.book")
