GUEST_PROGRAMS := $(addprefix $(BUILD)/tests/vm/,hang-thread slow-reader)
TEST_PROGRAMS += $(GUEST_PROGRAMS)

$(GUEST_PROGRAMS): %: %.o
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^
