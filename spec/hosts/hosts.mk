# The host that the specs of embedding and of memory run, and the fuzzer for longer than its spec:
#   make fuzz FUZZ="seconds=600 seed=5000"
#   make sanitize GOAL=fuzz FUZZ="seconds=1800"

$(BUILD)/spec/hosts/states$(EXE): spec/hosts/states.c | $(BUILD)/headers-$(GL).ok
	$(call making,CC)
	$(HOST_CC) $< $(EXPORT_LUA) $(LUA_LIBS) $(THREADS) -o $@

test: $(BUILD)/spec/hosts/states$(EXE)
lint-c: tidy/spec/hosts/states.c

.PHONY: fuzz
fuzz: all
	$(CHECKOUT) $(TEST_ENV) $(LUA) tools/fuzz.lua gl=$(if $(WITH_GL),1,0) $(FUZZ)
