# Embeds the shaders in gl.so, lints them as the driver will see them, and draws the manual's
# pictures with them.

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

.PHONY: lint-shaders pictures
lint: lint-shaders
lint-shaders: all
	$(CHECKOUT) $(LUA) tools/lint-shaders.lua $(filter-out %.glsl,$(SHADERS))

pictures: all
	@tools/setup pictures
	$(CHECKOUT) $(LUA) tools/pictures.lua
	$(CHECKOUT) $(LUA) examples/horde.lua docs/images/horde.png
	pngquant --force --ext .png --speed 1 --floyd=0.5 docs/images/*.png
