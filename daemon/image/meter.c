#include "image/meter.h"

#include "image/raw.h"

/* Cells of 2x2 pixels, each of which holds a whole mosaic. */
#define GRID_COLUMNS 64
#define GRID_ROWS 48
#define MAX_CELL_SAMPLES 12
#define OUTLIER_SHARE 1000
#define WORD_BITS 16

typedef struct Tally {
    const Image *image;
    int shift, black, ceiling;
    bool mono;

    uint16_t samples[GRID_COLUMNS * GRID_ROWS * MAX_CELL_SAMPLES];
    int n_samples, n_clipped;
    int64_t total, sums[3], counts[3];
    bool overflows, truncates;
} Tally;

static int read_sample(Tally *tally, int component, int x, int y)
{
    const PixelFormat *format = tally->image->spec.format;
    const Plane *plane = &tally->image->planes[format->components[component].plane];
    int word = (int)raw_read(plane_row(plane, y), x, format->sample);
    int sample = word >> tally->shift, dropped = word - (sample << tally->shift);

    tally->truncates |= dropped && dropped != word >> format->bits;
    tally->overflows |= sample > tally->ceiling;
    /* Some sensors clip a few steps short of their range. */
    tally->n_clipped += sample >= tally->ceiling - tally->ceiling / 128;
    sample = MIN(sample, tally->ceiling);
    tally->samples[tally->n_samples++] = (uint16_t)sample;
    tally->total += sample;
    return sample;
}

/* A cell with a clipped sample has lost its colour, and no sample has less light than none. */
static void read_cell(Tally *tally, int left, int top)
{
    const ImageSpec *spec = &tally->image->spec;
    const PixelFormat *format = spec->format;
    int sums[3] = {0}, counts[3] = {0}, n_clipped = tally->n_clipped;

    for (int y = top; y < MIN(top + 2, spec->height); y++)
        for (int x = left; x < MIN(left + 2, spec->width); x++)
            for (int c = 0; c < format_components(format); c++) {
                int channel = tally->mono ? c : raw_channel(format, c, x, y);
                int sample = read_sample(tally, c, x, y);

                sums[channel] += MAX(sample, tally->black);
                counts[channel]++;
            }

    for (int c = 0; c < 3 && tally->n_clipped == n_clipped; c++) {
        tally->sums[c] += sums[counts[c] ? c : 0];
        tally->counts[c] += counts[counts[c] ? c : 0];
    }
}

/* The sample that `rank` others lie below, found a byte at a time. */
static int ranked_sample(const Tally *tally, int rank)
{
    int found = 0;

    for (int shift = 8; shift >= 0; shift -= 8) {
        int histogram[256] = {0}, byte = 0;

        for (int i = 0; i < tally->n_samples; i++)
            if (tally->samples[i] >> (shift + 8) == found)
                histogram[tally->samples[i] >> shift & 255]++;
        for (; rank >= histogram[byte]; byte++)
            rank -= histogram[byte];
        found = found << 8 | byte;
    }
    return found;
}

static void read_grid(Tally *tally)
{
    int across = DIV_ROUND_UP(tally->image->spec.width, 2);
    int down = DIV_ROUND_UP(tally->image->spec.height, 2);
    int n_columns = MIN(across, GRID_COLUMNS), n_rows = MIN(down, GRID_ROWS);

    for (int row = 0; row < n_rows; row++)
        for (int column = 0; column < n_columns; column++)
            read_cell(tally, (2 * column + 1) * across / (2 * n_columns) * 2,
                      (2 * row + 1) * down / (2 * n_rows) * 2);
}

Metering meter_read(const Image *image, const Develop *develop)
{
    Tally tally = {
        .image = image,
        .shift = develop_shift(develop, &image->spec),
        .black = (int)develop_black(develop, &image->spec),
        .ceiling = develop_ceiling(develop, &image->spec),
        .mono = develop->mono,
    };

    read_grid(&tally);

    int n_outliers = tally.n_samples / OUTLIER_SHARE;
    Metering metering = {
        .mean = (double)tally.total / tally.n_samples,
        .low = ranked_sample(&tally, n_outliers),
        .high = ranked_sample(&tally, tally.n_samples - 1 - n_outliers),
        .clipped = (double)tally.n_clipped / tally.n_samples,
        .overflows = tally.overflows,
        .truncates = tally.truncates,
    };
    for (int c = 0; c < 3; c++)
        metering.means[c] =
            tally.counts[c] ? (double)tally.sums[c] / (double)tally.counts[c] : metering.mean;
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
