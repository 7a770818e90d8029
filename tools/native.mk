# Gives core.so the headers that a baked file holds, and bakes Battle.

BAKED_HEADERS := $(addprefix csrc/,base/element.h base/isa.h base/mix.h base/near.h base/system.h \
  vm/baked.h vm/elements.h vm/layout.h vm/masks.h vm/meanings.h vm/port.h vm/segment.h) \
  $(sort $(wildcard csrc/base/wide*.h csrc/base/maths_*.h))
# All that decides what baked code does. A file with another stamp is never run.
STAMPED := $(BAKED_HEADERS) csrc/vm/ops.h csrc/vm/baked.c \
  $(sort $(wildcard lua/game/sim/kernel/native/*.lua))

$(BUILD)/gen/native.inc: $(STAMPED) tools/native.mk
	$(call making,EMBED)
	{ echo "#define STAMP UINT64_C(0x$$(cat $(STAMPED) | tr -d '\r' | sha256sum | cut -c1-16))"; \
	  { echo '#define HEADERS'; \
	    for file in $(BAKED_HEADERS); do \
	      echo "HEADER(\"$${file#csrc/}\","; \
	      tr -d '\r' <$$file | sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/'; \
	      echo ")"; \
	    done; } | sed 's/$$/ \\/'; \
	  echo; } >$@

$(BUILD)/obj/api/native.o: $(BUILD)/gen/native.inc

# The file is the same on every machine, so BAKED_BY may name a build that has already written it.
BATTLE_C      := $(or $(BAKED_BY),$(BUILD))/gen/game.sim.battle.baked.c
BATTLE_MODULE := $(BUILD)/game/sim/battle/baked.$(SO)
BAKER          = $(LUA) -E -e 'package.path="lua/?.lua;lua/?/init.lua" package.cpath="$(BUILD)/?.$(SO)"'

# Baking runs the library, which a build for another machine, or with a sanitizer, does not allow.
.PHONY: baked baked-module install-baked
baked: $(BUILD)/game/sim/core.$(SO)
	if ($(BAKER) -e 'require("game.sim.core")') >/dev/null 2>&1; then $(MAKE) baked-module; \
	else echo "$(LUA) cannot load $<, so Battle is not baked, and will run on the lanes"; fi

baked-module: $(BATTLE_MODULE)
	@:

install-baked: baked
	[ ! -e $(BATTLE_MODULE) ] || install -D -t "$(DESTDIR)$(LIBDIR)/game/sim/battle" $(BATTLE_MODULE)

# The specs have GCC judge baked files. This is Clang's judgement.
.PHONY: lint-baked
lint-baked: baked
	clang -isystem $(LUA_INCDIR) $(WARNINGS) -Wpedantic -Werror -fsyntax-only $(BATTLE_C)

ifneq ($(BAKE),0)
all: baked
install: install-baked
lint-c: lint-baked
endif

# Baking is quick and compiling is not, so a file that has not changed keeps its time.
$(BUILD)/gen/$(notdir $(BATTLE_C)): $(BUILD)/gen/battle-baked.ok
	@:
$(BUILD)/gen/battle-baked.ok: $(BUILD)/game/sim/core.$(SO) tools/bake-battle.lua \
  $(shell find lua/game -name '*.lua')
	$(call say,BAKE,$(BATTLE_C) (BAKE=0 skips this))
	mkdir -p $(@D)/new
	$(BAKER) tools/bake-battle.lua $(@D)/new/$(notdir $(BATTLE_C)) \
	  $(basename $(notdir $(sort $(wildcard lua/game/sim/battle/scenarios/*.lua))))
	cmp -s $(@D)/new/$(notdir $(BATTLE_C)) $(BATTLE_C) || mv $(@D)/new/$(notdir $(BATTLE_C)) $(@D)
	touch $@

# Debugging information would take longer than the code, and nobody steps through it.
$(BUILD)/obj/battle-baked.o: $(BATTLE_C)
	$(call making,CC)
	$(COMPILE) -g0 -c $< -o $@

$(BATTLE_MODULE): $(BUILD)/obj/battle-baked.o
	$(call making,LINK)
	$(LINK) $< -lm $(MODULE_LIBS) -o $@
