# The specs, the linters and the benchmarks. SPEC narrows a run to some files or folders of spec/,
# SKIP leaves out the files that match its patterns, and BENCH chooses suites of bench/suites/.

SPEC   ?= spec
SPEC_FILES = $(sort $(shell find $(SPEC) -name '*_spec.lua' || echo $(SPEC)))
BUSTED  = $(LUA) "$$(command -v busted)" $(BUSTED_FLAGS) $(if $(filter 0,$(GL)),--exclude-tags=gl) \
  $(if $(filter 0,$(ASSIMP)),--exclude-tags=assimp)
LUALS  ?= lua-language-server
C_FILES = $(wildcard tools/*.c tools/dist/*.[ch] csrc/*/*.[ch] csrc/api/*/*.[ch] examples/*.c spec/*/*.c bench/*/*.c)
TIDIED ?= $(CORE_SOURCES) $(GL_SOURCES) $(MODEL_SOURCES)

.PHONY: check-maths test test-locale sanitize bench format lint lint-c lint-lua lint-types

# One file goes straight to busted, which shows each result as it comes.
SPEC_JOBS ?= $(shell nproc)
test: all
ifeq ($(words $(SPEC))$(suffix $(SPEC)),1.lua)
	$(CHECKOUT) $(TEST_ENV) $(BUSTED) $(SPEC)
else
	$(CHECKOUT) tools/run-specs $(SPEC_JOBS) "$(filter-out $(SKIP),$(SPEC_FILES))" \
	  env $(TEST_ENV) $(BUSTED)
endif

# The specs in which numbers and names become text, or are read from it, as a host with a decimal
# comma would run them. Its messages stay in English. A locale_spec sets a locale of its own.
LOCALE      ?= de_DE.ISO-8859-1
LOCALE_SPEC ?= spec/gpu spec/crowd spec/viewer spec/battle spec/cli_spec.lua \
  spec/kernel/numbers_spec.lua
SET_LOCALE   = for _, part in ipairs{[[numeric]], [[collate]], [[ctype]]} do \
  assert(os.setlocale([[$(LOCALE)]], part)) end
test-locale: $(BUILD)/locale/$(LOCALE)/LC_NUMERIC
	$(MAKE) test SPEC="$(LOCALE_SPEC)" SKIP=%/locale_spec.lua \
	  TEST_ENV="LOCPATH=$(abspath $(BUILD))/locale LUA_INIT='$(SET_LOCALE)'"

$(BUILD)/locale/%/LC_NUMERIC:
	$(call making,LOCALE)
	localedef -i $(basename $*) -f $(subst .,,$(suffix $*)) $(@D)

# A library that is unloaded before exit loses its roots, and LeakSanitizer then blames it.
$(BUILD)/nodlclose.so:
	$(call making,CC)
	echo 'int dlclose(void *library) { return 0; }' | $(CC) -shared -fPIC -x c - -o $@

SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
  -DKS_NO_UNROLLING
# gcc 12's LeakSanitizer misjudges the thread-local storage of a loaded driver, and can crash on it.
# ASan finds the C++ runtime only if it is loaded at the start, and Assimp throws.
sanitize: $(BUILD)/nodlclose.so
	$(MAKE) $(or $(GOAL),test) BUILD=$(BUILD)/asan CC=gcc BAKE=0 \
	  CFLAGS="-O1 -g $(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
	  TEST_ENV="BAKED_CC='gcc -O0 $(SANITIZERS)' \
	    ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0 \
	    LD_PRELOAD='$$(gcc -print-file-name=libasan.so) libstdc++.so.6 $(abspath $<)'"

bench: all
	@tools/setup bench
	@$(CHECKOUT) BUILD=$(BUILD) $(LUA) bench/run.lua $(BENCH)

SAMPLES ?= 200000
$(BUILD)/check-maths: tools/check-maths.c $(BUILD)/obj/base/maths.o
	$(call making,CC)
	$(COMPILE) $(filter %.c %.o,$^) -lmpfr -lm -o $@

check-maths: $(BUILD)/check-maths
	$< $(SEED) $(SAMPLES)

format:
	clang-format -i $(C_FILES)

lint: lint-c lint-lua lint-types

lint-c: all $(addprefix tidy/,$(TIDIED)) $(addprefix tidy-avx2/,$(filter $(TIDIED),$(LANE_SOURCES)))
	$(MAKE) all BUILD=$(BUILD)/lint BAKE=0 CFLAGS="-O2 -Werror"
	clang-format --dry-run --Werror $(C_FILES)

tidy/%: all
	$(call say,TIDY,$*)
	clang-tidy --quiet $* -- $(INCLUDES) -std=c11 $(WARNINGS)

tidy-avx2/%: all
	$(call say,TIDY,$* for AVX2)
	clang-tidy --quiet $* -- $(INCLUDES) -std=c11 $(WARNINGS) $(AVX2)

# An older Lua must get far enough into a public module to be told which version it needs.
lint-lua:
	luacheck --quiet --no-color . rockspec/*.rockspec
	luac5.1 -p lua/game/*.lua lua/game/sim/*.lua

lint-types:
	$(LUALS) --check=lua --checklevel=Warning --logpath=$(abspath $(BUILD))/luals

include tools/fuzz.mk
