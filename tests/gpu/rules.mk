TEST_PROGRAMS += $(BUILD)/tests/gpu/decode $(BUILD)/tests/gpu/write-jpeg

$(BUILD)/tests/gpu/decode $(BUILD)/tests/gpu/write-jpeg: %: %.o $(BUILD)/libcamchain.a
	$(LINK)

TEST_PROGRAMS += $(BUILD)/tests/gpu/compare

$(BUILD)/tests/gpu/compare: $(BUILD)/tests/gpu/compare.o $(BUILD)/libcamchain.a
	$(LINK)

TEST_PROGRAMS += $(BUILD)/tests/gpu/encode

$(BUILD)/tests/gpu/encode: $(BUILD)/tests/gpu/encode.o $(BUILD)/libcamchain.a
	$(LINK)
