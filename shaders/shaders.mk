# Embeds the shaders and a font in gl.so, lints them as the driver will see them, and draws the
# manual's pictures with them.

SHADERS := $(sort $(wildcard shaders/*.comp shaders/*.vert shaders/*.frag shaders/*.glsl))

# Each becomes SHADER("name", "line\n" ...), for csrc/api/gl/module.c.
$(BUILD)/gen/shaders.inc: $(SHADERS) shaders/shaders.mk
	$(call making,EMBED)
	for file in $(SHADERS); do \
	  echo "SHADER(\"$${file##*/}\","; \
	  tr -d '\r' <$$file | sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/'; \
	  echo ")"; \
	done >$@

$(BUILD)/obj/api/gl/module.o: $(BUILD)/gen/shaders.inc

# The font that game.sim.draw has built in, as a C string for csrc/gl/text.c.
FONT_FOLDERS := $(addprefix $(or $(MINGW_PREFIX),/usr)/share/fonts/,* */*)
FONT ?= $(firstword $(wildcard $(FONT_FOLDERS:=/DejaVuSans.ttf)))
$(BUILD)/gen/font.inc: $(wildcard $(FONT))
	$(call making,EMBED)
	test -r "$(FONT)" || { echo "kessrel: cannot find DejaVuSans.ttf: install fonts-dejavu-core" \
	  "(its name on Debian), or set FONT to a TrueType file" >&2; exit 1; }
	od -An -v -tx1 "$(FONT)" | sed 's/ *$$//; s/  */\\x/g; s/.*/"&"/' >$@

$(BUILD)/obj/gl/text.o: $(BUILD)/gen/font.inc

.PHONY: lint-shaders pictures
lint: lint-shaders
lint-shaders: all
	$(CHECKOUT) $(LUA) tools/lint-shaders.lua $(filter-out %.glsl,$(SHADERS))

pictures: all
	@tools/setup pictures
	$(CHECKOUT) $(LUA) tools/pictures.lua
	pngquant --force --ext .png --speed 1 --floyd=0.5 docs/images/*.png
