# `make test TARGET=windows` runs the specs under Wine. The GL ones need a DISPLAY. A spec that
# cannot apply there has "#linux: " and the reason in its name.

BUSTED   = timeout 400 $(LUA) spec/wine/busted.lua $(BUSTED_FLAGS) \
  --exclude-tags=linux,assimp$(if \
  $(WITH_GL),,$(comma)gl)
comma   := ,
# Windows always has its one display, whatever a spec does to the variable.
TEST_ENV = SPEC_TEMP=$(or $(TMPDIR),/tmp) SPEC_WINE='env DISPLAY=$(DISPLAY) $(RUN)' \
  SPEC_LUA='env DISPLAY=$(DISPLAY) $(LUA)' \
  SPEC_LINUX=$(CURDIR)/spec/wine/linux.lua BAKED_CC='$(CC) -O1' \
  BAKED_LIBS='-L$(abspath $(LIBRARIES))/lib $(LUA_LIBS)'

$(BUILD)/spec/wine/calls.dll: spec/wine/calls.c | $(BUILD)/headers-$(GL).ok
	$(call making,CC)
	$(HOST_CC) -shared $< $(LUA_LIBS) -o $@

test: $(BUILD)/spec/wine/calls.dll
