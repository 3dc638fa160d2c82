# The folder holds nothing else, since GStreamer tries every library in it.
$(BUILD)/tests/video/plugins/libgstjetson.so: tests/video/jetson.c $(BUILD)/settings
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CPPFLAGS) $(GSTREAMER_CPPFLAGS) $(filter-out -fsanitize% --coverage,$(ALL_CFLAGS)) \
		-shared -fPIC -o $@ $< $(shell pkg-config --libs $(GSTREAMER_LIBRARIES))

TEST_PROGRAMS += $(if $(filter yes,$(GSTREAMER)),$(BUILD)/tests/video/plugins/libgstjetson.so)
