# What the build does differently for each system. The compiler says which system that is.

# TARGET=windows builds across from Debian, and runs what it builds under Wine. In MSYS2, which sets
# MINGW_PREFIX, the compiler is already Windows' own and pacman has installed the libraries.
ifeq ($(TARGET)$(MINGW_PREFIX),windows)
CROSS      := x86_64-w64-mingw32
BUILD      ?= build/windows
LIBRARIES  := $(BUILD)/libraries
CC         := $(if $(filter command,$(origin CC)),$(CC),$(CROSS)-gcc)
AR         := $(CROSS)-ar
WINDRES    ?= $(CROSS)-windres
RUN        := env WINEPATH=$(abspath $(LIBRARIES))/bin $(CURDIR)/tools/wine
LUA        ?= $(CURDIR)/tools/wine $(abspath $(LIBRARIES))/bin/lua5.4.exe
LUA_INCDIR ?= $(abspath $(LIBRARIES))/include/lua5.4
LUA_LIBS   ?= -llua5.4
SYSTEM_INCLUDES := -isystem $(LIBRARIES)/include
SYSTEM_LDFLAGS  := -L$(LIBRARIES)/lib

.DEFAULT_GOAL := all
$(BUILD)/headers-0.ok $(BUILD)/headers-1.ok: $(LIBRARIES)/ok
$(LIBRARIES)/ok: tools/windows/libraries tools/windows/program.manifest
	@command -v $(CROSS)-gcc >/dev/null || \
	  { echo "kessrel: there is no $(CROSS)-gcc: run tools/setup windows" >&2; exit 1; }
	$(call making,BUILD)
	tools/windows/libraries $(@D) $(CROSS)
	touch $@
endif

MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
SYSTEM  := $(or $(if $(findstring -w64-,$(MACHINE)),windows),$(if \
  $(findstring -apple-,$(MACHINE)),macos),linux)

# $(call ours,FILES) leaves out the other systems' files, and $(call native,PATH) spells an absolute
# path as the system's own programs read it.
ours   = $(filter-out %_$(if $(filter windows,$(SYSTEM)),posix,win32).c,$1)
native = $(if $(MINGW_PREFIX),$(shell cygpath -m '$1'),$1)

ifeq ($(SYSTEM),windows)

SO        := dll
EXE       := .exe
LIBRARIES ?= $(MINGW_PREFIX)
WINDRES   ?= windres
# The importer of models runs in a forked process, and Windows has no fork.
ASSIMP    := 0
# system.h goes into every file for what it does about AVX, which CFLAGS may ask for anywhere.
SYSTEM_CFLAGS := -include base/system.h
# With threads and GCC's runtime linked in, a module needs no DLL of MinGW's.
THREADS    := -static-libgcc -Wl,-Bstatic -lwinpthread -Wl,-Bdynamic
SHARED      = -shared $(SYSTEM_LDFLAGS)
MODULE_LIBS = $(LUA_LIBS) $(THREADS)
GL_LIBS    := -lglew32 -lglfw3 -lopengl32

else

SO            := so
SYSTEM_CFLAGS := -fPIC -fvisibility=hidden -pthread
THREADS       := -pthread
MODULE_LIBS   := $(THREADS)
EXPORT_LUA    := -rdynamic
CORE_LIBS     := -ldl -lm
GL_LIBS       := -lGLEW -lglfw -lEGL -lGL -lm
GL_HEADERS    := EGL/egl.h:libegl-dev

ifeq ($(SYSTEM),macos)
GL     ?= 0
SHARED := -bundle -undefined dynamic_lookup
else
SYSTEM_CFLAGS += -fno-plt
SHARED        := -shared -Wl,--version-script=csrc/api/exports.map
# Only Lua's symbols, and a sanitizer's, may be left for the host to define. No linker option says
# that, so a trial link defines them and allows no other.
trial = $(LINK) $^ $1 $(MODULE_LIBS) -o $@.trial -Wl,-z,defs $$($(NM) -u $^ | sort -u | \
  sed -En 's/^ *U ((luaL?_|__[a-z]*san).*)/-Wl,--defsym=\1=ks_check_version/p') && rm $@.trial
endif

endif
