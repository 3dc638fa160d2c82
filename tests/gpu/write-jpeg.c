/* write-jpeg WIDTH HEIGHT SAMPLING QUALITY INTERVAL OPTIMAL: makes a JPEG of the pixels on standard
 * input, with settings that not every OpenCV has. SAMPLING is the factors of luma and of chroma,
 * such as 2111, or 11 for grey. INTERVAL is the MCUs between restart markers, or 0. OPTIMAL is 1
 * for Huffman codes that suit the picture. */
#include <stdio.h>
#include <string.h>
#include <sysexits.h>

#include <jpeglib.h>

#include "media/image.h"

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    static JSAMPLE row[3 * MAX_IMAGE_SIDE];
    struct jpeg_compress_struct info;
    struct jpeg_error_mgr errors;

    if (argc != 7 || number(argv[1]) > MAX_IMAGE_SIDE) {
        fputs("usage: write-jpeg WIDTH HEIGHT SAMPLING QUALITY INTERVAL OPTIMAL\n", stderr);
        return EX_USAGE;
    }

    info.err = jpeg_std_error(&errors);
    jpeg_create_compress(&info);
    jpeg_stdio_dest(&info, stdout);
    info.image_width = (JDIMENSION)number(argv[1]);
    info.image_height = (JDIMENSION)number(argv[2]);
    info.input_components = strlen(argv[3]) == 4 ? 3 : 1;
    info.in_color_space = info.input_components == 3 ? JCS_EXT_BGR : JCS_GRAYSCALE;
    jpeg_set_defaults(&info);

    for (int i = 0; i < info.input_components; i++) {
        const char *factors = argv[3] + (i > 0 ? 2 : 0);

        info.comp_info[i].h_samp_factor = factors[0] - '0';
        info.comp_info[i].v_samp_factor = factors[1] - '0';
    }
    jpeg_set_quality(&info, number(argv[4]), TRUE);
    info.restart_interval = (unsigned)number(argv[5]);
    info.optimize_coding = number(argv[6]);

    jpeg_start_compress(&info, TRUE);
    while (info.next_scanline < info.image_height) {
        if (fread(row, (size_t)info.input_components, info.image_width, stdin) != info.image_width)
            return EX_DATAERR;
        jpeg_write_scanlines(&info, (JSAMPROW[]){row}, 1);
    }
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    return EXIT_SUCCESS;
}
