# Builds and installs the modules. checks.mk has the specs, the linters and the benchmarks.

include tools/system.mk

LUA_VERSION = 5.4
LUA     ?= lua$(LUA_VERSION)
BUILD   ?= build
GL      ?= $(or $(ROCK_GL),1)
BAKE    ?= 1
CFLAGS  ?= -O2 -g
NM      ?= nm
PREFIX  ?= /usr/local
LUADIR  ?= $(PREFIX)/share/lua/$(LUA_VERSION)
LIBDIR  ?= $(PREFIX)/lib/lua/$(LUA_VERSION)
BINDIR  ?= $(PREFIX)/bin
LUA_INCDIR ?= $(or $(patsubst -I%,%,$(firstword \
  $(shell pkg-config --cflags-only-I lua$(LUA_VERSION) 2>/dev/null))),/usr/include)

# A recipe prints one short line, its commands with V=1, and nothing with -s.
ifneq ($(V),1)
.SILENT:
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@printf '  %-7s %s\n' $1 "$2")
endif
define making
$(call say,$1,$@)
@mkdir -p $(@D)
endef
.DELETE_ON_ERROR:

# No option of a user's may change a result's bits, so EXACT follows CFLAGS. What it cannot undo is
# taken out: -Ofast allows data races, and linking with any of these makes the whole process flush
# denormals to zero.
safe      = $(patsubst -Ofast,-O3,$(filter-out -ffast-math -funsafe-math-optimizations,$1))
EXACT    := -fno-fast-math -ffp-contract=off -fno-math-errno
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla
INCLUDES := -Icsrc -I$(BUILD)/gen -isystem $(LUA_INCDIR) $(addprefix -I,$(XXHASH_INCDIR)) \
  $(SYSTEM_INCLUDES) -D_POSIX_C_SOURCE=200809L
COMPILE   = $(call safe,$(CC) $(INCLUDES) $(CPPFLAGS) $(WARNINGS) $(CFLAGS)) -std=c11 $(EXACT) \
  $(SYSTEM_CFLAGS) -MMD -MP
LINK      = $(call safe,$(CC) $(CFLAGS) $(LDFLAGS)) $(EXACT) $(SHARED)

GL_SOURCES   := $(call ours,$(wildcard csrc/gl/*.c csrc/api/gl/*.c))
MODEL_SOURCES := $(wildcard csrc/model/*.c csrc/api/model/*.c)
CORE_SOURCES := $(filter-out $(GL_SOURCES) $(MODEL_SOURCES),\
  $(call ours,$(wildcard csrc/*/*.c csrc/api/*/*.c)))
BOTH_SOURCES := csrc/api/args.c csrc/api/collector.c csrc/api/version.c csrc/base/error.c \
  $(call ours,$(wildcard csrc/base/system_*.c))
objects       = $(patsubst csrc/%.c,$(BUILD)/obj/%.o,$1)
CORE_OBJECTS := $(call objects,$(CORE_SOURCES))
GL_OBJECTS   := $(call objects,$(GL_SOURCES) $(BOTH_SOURCES))

# On x86-64 every lanes*.c is built a second time, for AVX2. See csrc/base/isa.h.
AVX2 := -mavx2 -mfma -mbmi -mbmi2 -mpopcnt -DKS_LANES_AVX2
ifneq ($(filter x86_64%,$(MACHINE)),)
LANE_SOURCES := $(wildcard csrc/*/lanes*.c)
CORE_OBJECTS += $(patsubst csrc/%.c,$(BUILD)/obj/%.avx2.o,$(LANE_SOURCES))
endif

MODULES := $(BUILD)/game/sim/core.$(SO)
HEADERS := lua.h:liblua$(LUA_VERSION)-dev xxhash.h:libxxhash-dev
ifneq ($(and $(GL_SOURCES),$(filter-out 0,$(GL))),)
MODULES += $(BUILD)/game/sim/gl.$(SO)
HEADERS += GL/glew.h:libglew-dev GLFW/glfw3.h:libglfw3-dev $(GL_HEADERS) \
  stb/stb_image_write.h:libstb-dev
endif

# The importer of models is built wherever its libraries are, and nothing else needs it.
MODEL_OBJECTS := $(call objects,$(MODEL_SOURCES) $(BOTH_SOURCES) csrc/gl/image.c)
MODEL_HEADERS := assimp/cimport.h meshoptimizer.h stb/stb_image.h
ifndef ASSIMP
ASSIMP := $(if $(filter 0,$(GL)),0,$(shell $(CC) $(CPPFLAGS) $(addprefix -include ,$(MODEL_HEADERS)) \
  -M -x c /dev/null >/dev/null 2>&1 && echo 1 || echo 0))
endif
ifneq ($(ASSIMP),0)
MODULES += $(BUILD)/game/sim/model.$(SO)
endif

.PHONY: all run install rock models clean
all: $(MODULES)

# A missing library or the wrong Lua is named once, before anything else is compiled.
$(BUILD)/headers-$(GL).ok:
	tools/check-headers '$(HEADERS)' $(CC) $(INCLUDES) $(CPPFLAGS) $(CFLAGS)
	$(CC) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -fsyntax-only csrc/api/version.c
	@mkdir -p $(@D) && touch $@

# Another Lua's headers outdate every object, as when LuaRocks installs for both from one checkout.
LUA_STAMP := $(BUILD)/lua-headers/at$(subst :,-,$(subst /,-,$(LUA_INCDIR)))
$(CORE_OBJECTS) $(GL_OBJECTS) $(MODEL_OBJECTS): $(LUA_STAMP)
$(LUA_STAMP):
	rm -rf $(@D) && mkdir -p $(@D) && touch $@

$(BUILD)/obj/%.o: csrc/%.c tools/build.mk | $(BUILD)/headers-$(GL).ok
	$(call making,CC)
	$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.avx2.o: csrc/%.c tools/build.mk | $(BUILD)/headers-$(GL).ok
	$(call making,CC)
	$(COMPILE) $(AVX2) -c $< -o $@

# $(call module,LIBS) links a module.
define module
$(call making,LINK)
$(call trial,$1)
$(LINK) $^ $1 $(MODULE_LIBS) -o $@
endef

$(BUILD)/game/sim/core.$(SO): $(CORE_OBJECTS)
	$(call module,$(CORE_LIBS))

$(BUILD)/game/sim/gl.$(SO): $(GL_OBJECTS)
	$(call module,$(GL_LIBS))

$(BUILD)/game/sim/model.$(SO): $(MODEL_OBJECTS)
	$(call module,-lassimp -lmeshoptimizer -lm)

# The checkout's modules, for every recipe that starts Lua.
SOURCE_DIR := $(call native,$(CURDIR))
CHECKOUT = LUA_PATH='$(SOURCE_DIR)/lua/?.lua;$(SOURCE_DIR)/lua/?/init.lua;;' \
  LUA_CPATH='$(call native,$(abspath $(BUILD)))/?.$(SO);;' LUA_INCDIR='$(LUA_INCDIR)'

run: all
	$(CHECKOUT) $(LUA) examples/battle.lua $(ARGS)

# The installed command starts the Lua that the modules are for, whatever the PATH then finds.
LUA_PROGRAM = $(if $(findstring /,$(LUA)),$(abspath $(LUA)), \
  $(or $(shell command -v $(LUA)),/usr/bin/env $(LUA)))

install: all
	$(call say,INSTALL,$(DESTDIR)$(BINDIR)/kessrel)
	install -D -t "$(DESTDIR)$(LIBDIR)/game/sim" $(MODULES)
	cd lua && find game -name '*.lua' -exec install -D -m 644 {} "$(DESTDIR)$(LUADIR)/{}" \;
	{ echo '#!$(strip $(LUA_PROGRAM))'; tail -n +2 examples/battle.lua; } >$(BUILD)/kessrel
	install -D $(BUILD)/kessrel "$(DESTDIR)$(BINDIR)/kessrel"

# LuaRocks fetches only from an absolute URL, so this copy of the rockspec names the checkout.
ROCKSPEC := kessrel-scm-1.rockspec
rock:
	@mkdir -p $(BUILD)
	sed 's|git+file://\.|git+file://$(CURDIR)|' rockspec/$(ROCKSPEC) >$(BUILD)/$(ROCKSPEC)
	cd $(BUILD) && luarocks --lua-version=$(LUA_VERSION) pack $(ROCKSPEC)

# The example's characters are kept in our own form, so that it needs no Assimp.
models: all
	$(CHECKOUT) $(LUA) tools/models/save.lua examples/models

clean:
	rm -rf $(BUILD)

include tools/checks.mk
include shaders/shaders.mk
include tools/embed.mk
include tools/native.mk
include tools/dist/dist.mk
include spec/hosts/hosts.mk
ifdef CROSS
include spec/wine/wine.mk
endif
-include $(CORE_OBJECTS:.o=.d) $(GL_OBJECTS:.o=.d) $(MODEL_OBJECTS:.o=.d)
