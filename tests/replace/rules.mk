TEST_PROGRAMS += $(BUILD)/tests/replace/replace

$(BUILD)/tests/replace/replace: %: %.o $(BUILD)/libcamchain.a
	@echo "LD $@"
	@$(LINK)
