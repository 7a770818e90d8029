# `make dist` makes a folder that a player unpacks and starts. docs/shipping.md has its variables.
# They are the maker's text, so they reach tools/dist/assemble in the environment, not in a command.

LAUNCHER_SOURCES := $(call ours,$(wildcard tools/dist/launcher*.c))
LAUNCHERS        := $(BUILD)/launcher/game$(EXE) $(BUILD)/launcher/command$(EXE)

ifeq ($(SYSTEM),windows)
$(BUILD)/launcher/game.exe: LAUNCHER_FLAGS := -mwindows
$(LAUNCHERS): $(BUILD)/launcher/program.o
$(BUILD)/launcher/program.o: tools/windows/program.rc tools/windows/program.manifest
	$(call making,RC)
	$(WINDRES) -I $(<D) $< -o $@
else
# Unlike the newer RUNPATH, an RPATH also serves the libraries that the program loads later.
LAUNCHER_FLAGS := -D_POSIX_C_SOURCE=200809L -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/runtime/lib'
lint-c: $(addprefix tidy/,$(LAUNCHER_SOURCES))
endif

$(LAUNCHERS): $(LAUNCHER_SOURCES) tools/dist/launcher.h | $(BUILD)/headers-$(GL).ok
	$(call making,CC)
	$(HOST_CC) $(filter %.c %.o,$^) $(LAUNCHER_FLAGS) $(LUA_LIBS) -s -o $@

# Only the command line may give these: some systems have a NAME in every environment.
$(foreach name,GAME PLAY NAME FILES CONSOLE,$(eval $(name) :=))
DIST := build/dist
export DIST

.PHONY: dist
ifneq ($(filter dist,$(MAKECMDGOALS)),)
ifeq ($(GAME),)
$(error name the game's script or folder, as in: make dist GAME=examples/horde.lua TARGET=windows)
else ifneq ($(or $(TARGET),$(SYSTEM)),$(filter-out macos,$(SYSTEM)))
$(error TARGET must be windows or linux, and $(CC) must build for it: it builds for $(MACHINE))
endif
endif

dist: export BAKED_COMPILE = $(call safe,$(CC) $(CFLAGS) $(LDFLAGS)) -isystem $(LUA_INCDIR) \
  $(EXACT) -g0 -s $(if $(EXE),,-fPIC) $(SHARED)
dist: export BAKED_LIBS = -lm $(MODULE_LIBS)
dist: all $(LAUNCHERS)
	$(call say,DIST,$$GAME)
	SYSTEM=$(SYSTEM) BUILD=$(BUILD) LIBRARIES=$(LIBRARIES) GL=$(GL) \
	  STRIP=$(addsuffix -,$(CROSS))strip RUN=$(if $(CROSS),tools/wine) tools/dist/assemble
