TEST_PROGRAMS += $(BUILD)/tools/bench/shim.so
TEST_PROGRAMS += $(if $(filter yes,$(CUDA)),$(BUILD)/tools/bench/measure-jpeg-alone)
