# Gives core.so the headers that a baked file holds, and bakes Battle.

BAKED_HEADERS := $(addprefix csrc/,base/element.h base/isa.h base/mix.h base/near.h vm/baked.h \
  vm/elements.h vm/layout.h vm/meanings.h vm/port.h vm/segment.h) \
  $(sort $(wildcard csrc/base/wide*.h csrc/base/maths_*.h))
# All that decides what baked code does. A file with another stamp is never run.
STAMPED := $(BAKED_HEADERS) csrc/vm/ops.h csrc/vm/baked.c \
  $(sort $(wildcard lua/game/sim/kernel/native/*.lua))

$(BUILD)/gen/native.inc: $(STAMPED) tools/native.mk
	$(call making,EMBED)
	{ echo "#define STAMP UINT64_C(0x$$(cat $(STAMPED) | tr -d '\r' | sha256sum | cut -c1-16))"; \
	  { echo '#define HEADERS'; \
	    for file in $(BAKED_HEADERS); do \
	      echo "HEADER(\"$${file#csrc/}\","; \
	      tr -d '\r' <$$file | sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/'; \
	      echo ")"; \
	    done; } | sed 's/$$/ \\/'; \
	  echo; } >$@

$(BUILD)/obj/api/native.o: $(BUILD)/gen/native.inc
