ifeq ($(CUDA),yes)
# In a folder of its own, which only the tests of tests/cuda put on the library path.
EMULATOR := $(BUILD)/tests/cuda/emulator
TEST_PROGRAMS += $(EMULATOR)/libcuda.so.1 $(BUILD)/tests/cuda/compile

# One library under both names. Never instrumented, since sanitizers lose track of its stacks.
# The kernels that an earlier emulator compiled go with it.
$(EMULATOR)/libcuda.so.1: $(wildcard tests/cuda/emulator/*) $(BUILD)/settings
	@rm -rf $(@D) && mkdir -p $(@D)
	@echo "CC tests/cuda/emulator"
	@$(CC) $(ALL_CPPFLAGS) $(CUDA_CPPFLAGS) -DEMULATOR_SOURCES='"$(CURDIR)/tests/cuda/emulator"' \
		$(filter-out -fsanitize% --coverage,$(ALL_CFLAGS)) -shared -fPIC -fvisibility=hidden \
		-o $@ $(filter %.c,$^) -ldl
	@ln -s $(@F) $(@D)/libnvrtc.so

# The empty library only gives the linker the name of the dependency.
COUNTER := $(BUILD)/tests/cuda/counter
TEST_PROGRAMS += $(COUNTER)/libcuda.so.1
$(COUNTER)/libcuda.so.1: tests/cuda/copy-counter.c $(BUILD)/settings
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) -shared -Wl,-soname,libcuda-behind.so -o $(@D)/empty.so -xc /dev/null
	@$(CC) $(ALL_CPPFLAGS) $(CUDA_CPPFLAGS) $(filter-out -fsanitize% --coverage,$(ALL_CFLAGS)) \
		-shared -fPIC -o $@ $< -Wl,--no-as-needed $(@D)/empty.so -ldl

$(BUILD)/tests/cuda/compile.o: ALL_CPPFLAGS += $(CUDA_CPPFLAGS)
$(BUILD)/tests/cuda/compile: $(BUILD)/tests/cuda/compile.o $(BUILD)/libcamchain.a
	@echo "LD $@"
	@$(LINK)
endif
