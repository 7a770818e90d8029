# The kernels' long checks: generated functions, the verifier under libFuzzer, and ThreadSanitizer.

SEED      ?= 1
FUNCTIONS ?= 10000
FUZZ_TIME ?= 15
COMPILERS ?= "gcc -O2" "clang -O2"
THREADED  ?= spec/kernel/threads_spec.lua spec/grid_lanes_spec.lua \
  spec/kernel/effects_spec.lua spec/kernel/near_spec.lua spec/kernel/say_spec.lua

.PHONY: fuzz-kernels fuzz-baked fuzz-verifier sanitize-threads

fuzz-kernels: all
	$(CHECKOUT) $(LUA) tools/fuzz-kernels.lua $(SEED) $(FUNCTIONS)

fuzz-baked: all
	$(CHECKOUT) $(LUA) tools/fuzz-baked.lua $(SEED) $(FUNCTIONS) $(COMPILERS)

VM_OBJECTS = $(filter $(BUILD)/obj/vm/% $(BUILD)/obj/base/%,$(CORE_OBJECTS))
$(BUILD)/fuzz-verifier: tools/fuzz-verifier.c $(VM_OBJECTS)
	$(call making,CC)
	$(COMPILE) -fsanitize=fuzzer $(filter %.c %.o,$^) $(CORE_LIBS) -o $@

fuzz-verifier:
	$(MAKE) $(BUILD)/fuzz/fuzz-verifier BUILD=$(BUILD)/fuzz GL=0 CC=clang \
	  CFLAGS="-O1 -g -fsanitize=fuzzer-no-link $(SANITIZERS)"
	mkdir -p $(BUILD)/fuzz/corpus
	cd $(BUILD)/fuzz && ./fuzz-verifier corpus -seed=$(SEED) -max_total_time=$(FUZZ_TIME) \
	  -max_len=800 -len_control=0 -timeout=10 -verbosity=0 -print_final_stats=1

# gcc 12's ThreadSanitizer cannot start where addresses are randomised as widely as Linux now allows.
# It also crashes the shell, so the specs that start a process are left to the other runs.
sanitize-threads:
	$(MAKE) test BUILD=$(BUILD)/tsan GL=0 BAKE=0 CC=gcc SPEC="$(THREADED)" \
	  BUSTED_FLAGS="--filter-out=state.closes --filter-out=in.a.process" \
	  CFLAGS="-O1 -g -fsanitize=thread -DKS_NO_UNROLLING" \
	  TEST_ENV="setarch -R env TSAN_OPTIONS=halt_on_error=1 \
	    LD_PRELOAD=$$(gcc -print-file-name=libtsan.so)"
