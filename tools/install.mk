# `make install`, `make uninstall` and `make deb`. PREFIX and DESTDIR reach tools/install as given.

.PHONY: install uninstall deb

# sudo drops the environment that `make` ran in, and building again without it could lose CUDA. So
# a program that is newer than its sources goes in as it is, unless this command asks for a build.
BUILD_REQUESTS = $(filter all,$(MAKECMDGOALS)) $(findstring command, \
	$(foreach name,CC CPPFLAGS CFLAGS LDFLAGS CUDA CUDA_HOME,$(origin $(name))))
SUBMAKE = $(MAKE) --no-print-directory
IGNORE_SETTINGS = $(addprefix --old-file=,$(BUILD)/settings libraries FORCE)

install: $(if $(strip $(BUILD_REQUESTS)),all)
	+@$(SUBMAKE) --question $(IGNORE_SETTINGS) $(BUILD)/camchain \
		$(wildcard $(BUILD)/camchain-video) || $(SUBMAKE) all
	@tools/install add $(BUILD)/camchain

uninstall:
	@tools/install remove

deb: libraries
	@tools/deb/build $(BUILD)
