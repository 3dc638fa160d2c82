#include "media/meter.h"

#include "media/raw.h"

/* Cells of 2x2 pixels, each of which holds a whole mosaic. */
#define GRID_COLUMNS 64
#define GRID_ROWS 48
#define MAX_CELL_SAMPLES 12
#define OUTLIER_SHARE 1000
#define WORD_BITS 16

typedef struct ListLength {
    const Image *image;
    int shift, black, ceiling;
    bool mono;

    uint16_t samples[GRID_COLUMNS * GRID_ROWS * MAX_CELL_SAMPLES];
    int n_samples, n_clipped;
    int64_t total, sums[3], counts[3];
    bool overflows, truncates;
} ListLength;

static int read_sample(ListLength *length, int component, int x, int y)
{
    const PixelFormat *format = length->image->spec.format;
    const Plane *plane = &length->image->planes[format->components[component].plane];
    int word = (int)raw_read(plane_row(plane, y), x, format->sample);
    int sample = word >> length->shift, dropped = word - (sample << length->shift);

    length->truncates |= dropped && dropped != word >> format->bits;
    length->overflows |= sample > length->ceiling;
    /* Some sensors clip a few steps short of their range. */
    length->n_clipped += sample >= length->ceiling - length->ceiling / 128;
    sample = MIN(sample, length->ceiling);
    length->samples[length->n_samples++] = (uint16_t)sample;
    length->total += sample;
    return sample;
}

/* A cell with a clipped sample has lost its colour, and no sample has less light than none. */
static void read_cell(ListLength *length, int left, int top)
{
    const ImageSpec *spec = &length->image->spec;
    const PixelFormat *format = spec->format;
    int sums[3] = {0}, counts[3] = {0}, n_clipped = length->n_clipped;

    for (int y = top; y < MIN(top + 2, spec->height); y++)
        for (int x = left; x < MIN(left + 2, spec->width); x++)
            for (int c = 0; c < format_components(format); c++) {
                int channel = length->mono ? c : raw_channel(format, c, x, y);
                int sample = read_sample(length, c, x, y);

                sums[channel] += MAX(sample, length->black);
                counts[channel]++;
            }

    for (int c = 0; c < 3 && length->n_clipped == n_clipped; c++) {
        length->sums[c] += sums[counts[c] ? c : 0];
        length->counts[c] += counts[counts[c] ? c : 0];
    }
}

/* The sample that `rank` others lie below, found a byte at a time. */
static int ranked_sample(const ListLength *length, int rank)
{
    int found = 0;

    for (int shift = 8; shift >= 0; shift -= 8) {
        int histogram[256] = {0}, byte = 0;

        for (int i = 0; i < length->n_samples; i++)
            if (length->samples[i] >> (shift + 8) == found)
                histogram[length->samples[i] >> shift & 255]++;
        for (; rank >= histogram[byte]; byte++)
            rank -= histogram[byte];
        found = found << 8 | byte;
    }
    return found;
}

static void read_grid(ListLength *length)
{
    int across = DIV_ROUND_UP(length->image->spec.width, 2);
    int down = DIV_ROUND_UP(length->image->spec.height, 2);
    int n_columns = MIN(across, GRID_COLUMNS), n_rows = MIN(down, GRID_ROWS);

    for (int row = 0; row < n_rows; row++)
        for (int column = 0; column < n_columns; column++)
            read_cell(length, (2 * column + 1) * across / (2 * n_columns) * 2,
                      (2 * row + 1) * down / (2 * n_rows) * 2);
}

Metering meter_read(const Image *image, const Develop *develop)
{
    ListLength length = {
        .image = image,
        .shift = develop_shift(develop, &image->spec),
        .black = (int)develop_black(develop, &image->spec),
        .ceiling = develop_ceiling(develop, &image->spec),
        .mono = develop->mono,
    };

    read_grid(&length);

    int n_outliers = length.n_samples / OUTLIER_SHARE;
    Metering metering = {
        .mean = (double)length.total / length.n_samples,
        .low = ranked_sample(&length, n_outliers),
        .high = ranked_sample(&length, length.n_samples - 1 - n_outliers),
        .clipped = (double)length.n_clipped / length.n_samples,
        .overflows = length.overflows,
        .truncates = length.truncates,
    };
    for (int c = 0; c < 3; c++)
        metering.means[c] =
            length.counts[c] ? (double)length.sums[c] / (double)length.counts[c] : metering.mean;
    return metering;
}

static bool fits_shift(const Image *image, int shift)
{
    Metering metering = meter_read(image, &(Develop){.shift = {1, {shift}}});

    return !metering.overflows && !metering.truncates;
}

int meter_find_shift(const Image *image, const Develop *develop)
{
    const PixelFormat *format = image->spec.format;
    int shift = develop_shift(develop, &image->spec), highest = WORD_BITS - format->bits;

    /* Beyond the highest, a shift costs precision but leaves the brightness alone. */
    if (format->sample != SAMPLE_WORD || highest == 0 || fits_shift(image, MIN(shift, highest)))
        return shift;

    /* From the top, since a dark image fits too small a shift as well. */
    for (shift = highest; shift >= 0 && !fits_shift(image, shift);)
        shift--;
    return shift;
}
