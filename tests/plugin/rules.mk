MOCKS := $(BUILD)/tests/plugin/step.so $(if $(filter yes,$(CUDA)),$(BUILD)/tests/plugin/source.so)
TEST_PROGRAMS += $(MOCKS)

$(BUILD)/tests/plugin/%.so: tests/plugin/%.c daemon/media/format.c tests/plugin/mock.h \
		include/camchain/plugin.h $(BUILD)/settings
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CPPFLAGS) $(CUDA_CPPFLAGS) $(ALL_CFLAGS) -shared -fPIC -fvisibility=hidden \
		-o $@ $(filter %.c,$^) -ldl
