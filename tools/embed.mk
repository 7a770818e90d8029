# Kessrel inside another program: the static library, the example host, and the two Lua modules with
# which the specs and the benchmarks play a host. docs/embedding.md has the details.

LUA_LIBS ?= $(or $(shell pkg-config --libs lua$(LUA_VERSION) 2>/dev/null),-llua)
HOST_CC   = $(CC) -isystem $(LUA_INCDIR) $(CPPFLAGS) $(WARNINGS) $(SYSTEM_INCLUDES) \
  $(SYSTEM_LDFLAGS) $(call safe,$(CFLAGS) $(LDFLAGS))
WITH_GL  := $(filter-out 0,$(GL))

.PHONY: static host
static: $(BUILD)/libkessrel.a

$(BUILD)/libkessrel.a: $(sort $(CORE_OBJECTS) $(if $(WITH_GL),$(GL_OBJECTS)))
	$(call making,AR)
	rm -f $@
	$(AR) rcs $@ $^

host: all $(BUILD)/host$(EXE)
	$(CHECKOUT) $(RUN) $(BUILD)/host$(EXE) examples/host.lua $(ARGS)

# The modules take Lua's functions from the program, so a Lua that is linked in must export them.
$(BUILD)/host$(EXE): examples/host.c | $(BUILD)/headers-$(GL).ok
	$(call making,CC)
	$(HOST_CC) $< $(EXPORT_LUA) $(LUA_LIBS) $(GL_LIBS) -o $@

$(BUILD)/host-static$(EXE): examples/host.c $(BUILD)/libkessrel.a
	$(call making,CC)
	$(HOST_CC) -DKESSREL_STATIC $^ $(LUA_LIBS) $(CORE_LIBS) $(GL_LIBS) $(THREADS) -o $@

$(BUILD)/spec/support/glhost.$(SO): $(call ours,$(wildcard spec/support/glhost_*.c)) \
  spec/support/glhost.inc | all
	$(call making,CC)
	$(HOST_CC) -shared -fPIC $< $(GL_LIBS) $(MODULE_LIBS) -o $@

$(BUILD)/bench/gl/bare.so: bench/gl/bare.c | all
	$(call making,CC)
	$(HOST_CC) -shared -fPIC $< -lEGL -lGL -o $@

# The specs preload this, to play other machines' drivers.
$(BUILD)/spec/support/quirks.so: spec/support/quirks.c | all
	$(call making,CC)
	$(HOST_CC) -shared -fPIC $< -Wl,--no-as-needed -lGLEW -lEGL -o $@

ifneq ($(WITH_GL),)
test: $(if $(EXE),,$(BUILD)/spec/support/quirks.so) $(BUILD)/spec/support/glhost.$(SO)
test: $(BUILD)/host$(EXE) $(BUILD)/host-static$(EXE)
bench: $(BUILD)/bench/gl/bare.so
lint-c: tidy/examples/host.c
endif

$(BUILD)/bench/model/assimp.so: bench/model/assimp.c | all
	$(call making,CC)
	$(HOST_CC) -shared -fPIC $< -lassimp -o $@

ifneq ($(ASSIMP),0)
bench: $(BUILD)/bench/model/assimp.so
endif
