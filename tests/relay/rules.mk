TEST_PROGRAMS += $(BUILD)/tests/relay/device-type.so

$(BUILD)/tests/relay/device-type.so: tests/relay/device-type.c $(BUILD)/settings
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CPPFLAGS) $(filter-out -fsanitize% --coverage,$(ALL_CFLAGS)) -shared -fPIC -o $@ $< -ldl
