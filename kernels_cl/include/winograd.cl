// Winograd's convolution for CPUs, for a KERNEL of 3 or 5 and a stride of 1.
//
// A *square* of 6 x 6 inputs gives SIDE x SIDE outputs with 36 products for each pair of channels,
// where the direct way needs 144 or 100. Squares and filters are transformed into values at 36
// *points*; each point is a matrix product of its own, on the register tile of tile_cpu.cl; and the
// sums are transformed back. Lanes run over channels throughout.
//
// Filters are transformed as they are used, because the transformed ones are four times as large,
// and reading those from memory would take longer. The weight gradient is the same chain transposed.
#include "tile_cpu.cl"
#include "winograd_points.cl"

#define SIDE (7 - KERNEL)
#define RUN_PIXELS 60  // with the squares' overlap, four whole vectors or eight

// As in ops/conv/winograd_cpu.py. Squares are numbered through all images. A launch takes
// `squares` from `first` on, in blocks. Transformed, they lie as [block][group][panel][point][square].
typedef struct {
    int groups, down, across, first, squares, block, pitch;
} SquareRange;

typedef struct {
    int channels, height, width, pad_h, pad_w;  // channels per group
} Planes;

// Neighbours in one row of squares.
typedef struct {
    int image, y, x, count;
} Run;

INLINE Run run_from(int square, int left, SquareRange s) {
    const int row = square / s.across, x = square % s.across;
    const Run run = {row / s.down, row % s.down * SIDE, x * SIDE,
                     least(least(left, s.across - x), RUN_PIXELS / SIDE)};
    return run;
}

INLINE int squares_in(int block, SquareRange s) { return least(s.block, s.squares - block * s.block); }

INLINE int panel_start(int block, int group, int panel, int channels, SquareRange s) {
    return ((block * s.groups + group) * ceil_div(channels, PANEL) + panel) * POINTS * s.pitch;
}

// Sums block `block` of the transformed squares against one panel of filters, into
// sums[point][square]. Weights are packed by `pack_panels`.
INLINE void multiply_points(Column *sums, global const Column *squares, global const vec *weights,
                            SquareRange s, int block, int group, int panel, int outputs, int channels) {
    Column filters[POINTS][PANEL + 1];
    const int panels = ceil_div(outputs, PANEL), count = squares_in(block, s);
    const int pace = ceil_div(KERNEL * KERNEL * sizeof(Column), POINTS * ceil_div(count, TILE));
    weights += 2 * (group * panels + panel) * channels * KERNEL * KERNEL;
    squares += panel_start(block, group, 0, channels, s);
    for (int channel = 0; channel < channels; channel += PANEL) {
        const int depth = least(PANEL, channels - channel);
        for (int k = 0; k < depth; ++k, weights += 2 * KERNEL * KERNEL)
            for (int half_ = 0; half_ < 2; ++half_)
                TRANSFORM(evaluate, KERNEL, KERNEL, 6, weights[2 * (KERNEL * i + j) + half_],
                          ((vec *)&filters[6 * i + j][k])[half_])
        global const char *ahead = (global const char *)weights;
        for (int point = 0; point < POINTS; ++point, squares += s.pitch)
            EACH_TILE(count, {
                global const float *values = (global const float *)(squares + column);
                UNROLL for (int line = 0; line < width * PANEL; line += 16) FETCH(values + s.pitch * PANEL + line);
                MULTIPLY_TILE(sums + point * s.pitch + column, channel == 0, depth, filters[point][k],
                              values[j * PANEL + k], FETCH(ahead += pace));
            })
    }
}
