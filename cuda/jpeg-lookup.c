#include "cuda/jpeg-lookup.h"

#include <string.h>

#define LOOKUP_SIZE (1U << LOOKUP_BITS)
#define LONG_SIZE (1U << LONG_BITS)
/* That 8-bit samples need. */
#define MAX_DC_SIZE 11
/* That libjpeg-turbo takes in a table. */
#define MAX_DC_SYMBOL 15
#define SYMBOL_16_ZEROS 0xf0

#define STEP(length, size, advance)                                                                \
    ((uint16_t)((length) | (size) << STEP_SIZE_SHIFT | (advance) << STEP_ADVANCE_SHIFT))
#define STEP_INVALID STEP(JPEG_MAX_CODE_BITS, 0, ADVANCE_INVALID)

typedef struct Code {
    unsigned bits, length;
} Code;

static unsigned step_length(unsigned step)
{
    return step & 31;
}

static unsigned step_advance(unsigned step)
{
    return step >> STEP_ADVANCE_SHIFT;
}

static unsigned step_code_length(unsigned step)
{
    return step_length(step) - (step >> STEP_SIZE_SHIFT & 15);
}

static uint16_t step_for(unsigned symbol, unsigned length, bool is_ac)
{
    unsigned size = symbol & 15;

    if (!is_ac)
        return symbol > MAX_DC_SIZE ? STEP_INVALID : STEP(length + size, size, 1);
    if (size == 0 && symbol != SYMBOL_16_ZEROS)
        return STEP(length, 0, ADVANCE_END);
    return STEP(length + size, size, (symbol >> 4) + 1);
}

static void fill(uint16_t *steps, unsigned count, uint16_t step)
{
    for (unsigned i = 0; i < count; i++)
        steps[i] = step;
}

static bool add_code(JpegLookup *lookup, uint16_t *steps, Code code, uint16_t step)
{
    unsigned spare = JPEG_MAX_CODE_BITS - code.length, first = code.bits << spare;
    uint16_t *entry = &steps[first >> LONG_BITS];

    if (code.length <= LOOKUP_BITS) {
        fill(entry, 1U << (spare - LONG_BITS), step);
        return true;
    }

    if (*entry == STEP_INVALID) {
        if (lookup->n_long_tables == MAX_LONG_TABLES)
            return false;
        fill(lookup->tables.long_codes[lookup->n_long_tables], LONG_SIZE, STEP_INVALID);
        *entry = (uint16_t)(lookup->n_long_tables++ << STEP_SIZE_SHIFT);
    }
    fill(&lookup->tables.long_codes[*entry >> STEP_SIZE_SHIFT][first % LONG_SIZE], 1U << spare,
         step);
    return true;
}

/* `ret_zero` gets the code of symbol 0, if there is one: no change of DC, or the end of a block. */
static bool add_codes(JpegLookup *lookup, const JpegCodes *codes, bool is_ac, uint16_t *steps,
                      Code *ret_zero)
{
    const uint8_t *symbol = codes->symbols;

    fill(steps, LOOKUP_SIZE, STEP_INVALID);
    for (Code code = {0, 1}; code.length <= JPEG_MAX_CODE_BITS; code.length++, code.bits *= 2)
        for (int i = 0; i < codes->counts[code.length - 1]; i++, code.bits++, symbol++) {
            /* No code may be all ones. */
            if (code.bits + 1 >= 1U << code.length || (!is_ac && *symbol > MAX_DC_SYMBOL) ||
                !add_code(lookup, steps, code, step_for(*symbol, code.length, is_ac)))
                return false;
            if (*symbol == 0)
                *ret_zero = code;
        }
    return true;
}

/* Extends a step by the AC codes that follow it in `bits`. The last one's value may lie beyond. */
static uint16_t make_run(uint16_t first, unsigned bits, const uint16_t *ac)
{
    unsigned length = step_length(first), advance = step_advance(first);

    if (length == 0)
        return first;

    while (length < LOOKUP_BITS && advance <= 64 - RUN_LIMIT) {
        unsigned next = ac[(bits << length) % LOOKUP_SIZE];

        if (step_length(next) == 0 || length + step_code_length(next) > LOOKUP_BITS)
            break;
        length += step_length(next);
        advance += step_advance(next);
    }
    return STEP(length, 0, advance);
}

/* `ret_flat` gets a block that is like the one before and has no detail, or a length of 0. */
static bool add_component(JpegLookup *lookup, int index, Code *ret_flat)
{
    uint16_t(*steps)[LOOKUP_SIZE] = lookup->tables.lookups[index];
    Code dc = {0}, end = {0};

    if (!add_codes(lookup, &lookup->codes[index][0], false, steps[LOOKUP_DC], &dc) ||
        !add_codes(lookup, &lookup->codes[index][1], true, steps[LOOKUP_AC], &end))
        return false;

    for (unsigned i = 0; i < LOOKUP_SIZE; i++) {
        steps[LOOKUP_DC_RUN][i] = make_run(steps[LOOKUP_DC][i], i, steps[LOOKUP_AC]);
        steps[LOOKUP_AC_RUN][i] = make_run(steps[LOOKUP_AC][i], i, steps[LOOKUP_AC]);
    }
    *ret_flat = (Code){dc.bits << end.length | end.bits,
                       dc.length && end.length ? dc.length + end.length : 0};
    return true;
}

/* A pattern for each bit of a flat MCU that a piece may start at. There are none where two would be
 * alike, as with the codes that are optimal for a flat picture. */
static unsigned make_flat_patterns(JpegLookup *lookup, const Code flat[static 2])
{
    FlatPattern *patterns = lookup->tables.flat_patterns;
    uint8_t bits[MAX_FLAT_PATTERNS];
    unsigned period = 0;

    for (unsigned phase = 0; phase < lookup->n_phases; phase++) {
        Code block = flat[phase >= lookup->n_luma];

        if (block.length == 0 || period + block.length > MAX_FLAT_PATTERNS)
            return 0;
        for (unsigned left = block.length; left > 0; left--, period++) {
            bits[period] = block.bits >> (left - 1) & 1;
            patterns[period].place =
                left == block.length ? phase : left << PHASE_BITS | (phase + 1) % lookup->n_phases;
        }
    }

    for (unsigned start = 0; start < period; start++) {
        FlatPattern *pattern = &patterns[start];

        for (unsigned i = 0; i < 32; i++) {
            pattern->before = pattern->before << 1 | bits[(start + 32 * period - 32 + i) % period];
            pattern->after = pattern->after << 1 | bits[(start + i) % period];
        }
        if (start > 0 && pattern->before == patterns->before && pattern->after == patterns->after)
            return 0;
    }
    return period;
}

bool jpeg_lookup_update(JpegLookup *lookup, const JpegBaseline *jpeg, unsigned n_luma,
                        unsigned n_phases)
{
    Code flat[2];

    if (lookup->n_luma == n_luma && lookup->n_phases == n_phases &&
        memcmp(lookup->codes, jpeg->codes, sizeof(lookup->codes)) == 0)
        return lookup->is_usable;

    memcpy(lookup->codes, jpeg->codes, sizeof(lookup->codes));
    lookup->n_luma = n_luma;
    lookup->n_phases = n_phases;
    lookup->n_long_tables = 0;
    lookup->is_uploaded = false;
    lookup->is_usable = add_component(lookup, 0, &flat[0]) && add_component(lookup, 1, &flat[1]);
    lookup->n_flat_patterns = lookup->is_usable ? make_flat_patterns(lookup, flat) : 0;
    return lookup->is_usable;
}
