$(BUILD)/tests/stall.so: tests/stall/stall.c tests/fake-device/interpose.h $(BUILD)/settings
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CPPFLAGS) $(filter-out -fsanitize% --coverage,$(ALL_CFLAGS)) -shared -fPIC \
		-fvisibility=hidden -Wl,-Bsymbolic -o $@ $< -ldl

TEST_PROGRAMS += $(BUILD)/tests/stall.so
