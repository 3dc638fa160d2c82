RELEASED := tests/compat/released
RELEASED_PLUGINS := $(addprefix $(BUILD)/tests/compat/,plugin.so spotlight.so)
TEST_PROGRAMS += $(RELEASED_PLUGINS)

$(BUILD)/tests/compat/plugin.so: tests/compat/plugin.c
$(BUILD)/tests/compat/spotlight.so: $(RELEASED)/examples/host-plugin/spotlight.c

# Without ALL_CPPFLAGS, so that they see nothing of today's tree.
$(RELEASED_PLUGINS): $(RELEASED)/include/camchain/plugin.h $(BUILD)/settings
	@mkdir -p $(@D)
	@echo "CC $(filter %.c,$^)"
	@$(CC) -D_GNU_SOURCE -I$(RELEASED)/include $(ALL_CFLAGS) -shared -fPIC -fvisibility=hidden \
		-o $@ $(filter %.c,$^) -ldl
