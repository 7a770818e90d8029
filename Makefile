# Puts the goals in order. tools/build.mk has the rules, and docs/install.md the variables.
#
# Reading the rules asks the machine about its compiler and its Lua, which `setup` may have yet to
# install. So each goal of several gets a make of its own, `setup` first. That also keeps
# `make clean test` in turn while each of them runs in parallel.

# One job a core, unless a parent make or the environment has chosen. A -j argument wins anyway.
ifeq ($(MAKELEVEL)$(filter -j% --jobs%,$(shell echo "$$MAKEFLAGS")),0)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-print-directory

ifneq ($(word 2,$(MAKECMDGOALS)),)

.PHONY: $(MAKECMDGOALS) in-turn
$(sort $(MAKECMDGOALS)): in-turn
	@:
in-turn:
	@for goal in $(filter setup,$(MAKECMDGOALS)) $(filter-out setup,$(MAKECMDGOALS)); do \
	  $(MAKE) $$goal || exit; \
	done

else ifeq ($(MAKECMDGOALS),setup)

.PHONY: setup
setup:
	@tools/setup run test

else

include tools/build.mk

endif
