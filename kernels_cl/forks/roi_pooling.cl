// Pooling over regions of interest. A row of `bins` describes one region: its image, then the start
// and stop of each of its `rows` bins, then those of its `columns` bins, all within the map.
//
// Regions overlap, so in a gradient a work-item owns cells that no other adds to: a whole plane on a
// CPU, where it visits the bins, and one cell on a GPU, where it looks for the bins that hold it.

typedef struct {
    int images, channels, height, width;  // of the features
    int regions, outputs, rows, columns;  // of the result
} BinSizes;

typedef struct {
    int image, top, bottom, left, right;
} Bin;

static inline Bin bin_at(BinSizes s, global const float *bins, int region, int row, int column) {
    global const float *edges = bins + region * (1 + 2 * (s.rows + s.columns));
    const int y = 1 + 2 * row, x = 1 + 2 * (s.rows + column);
    const Bin bin = {edges[0], edges[y], edges[y + 1], edges[x], edges[x + 1]};
    return bin;
}

static inline float bin_area(Bin bin) {
    const int area = (bin.bottom - bin.top) * (bin.right - bin.left);
    return area > 0 ? area : 1;
}

#define EACH_CELL(bin)                             \
    for (int v = bin.top; v < bin.bottom; ++v)     \
        for (int cell = v * s.width + bin.left; cell < v * s.width + bin.right; ++cell)

// Visits `span` outputs, giving `out`, its `bin`, and its `place` within the region.
#define EACH_OUTPUT(action)                                                                  \
    const int each = s.outputs * s.rows * s.columns, first = get_global_id(0) * span;        \
    for (int out = first; out < first + span && out < s.regions * each; ++out) {             \
        const int place = out % each;                                                        \
        const Bin bin =                                                                      \
            bin_at(s, bins, out / each, place / s.columns % s.rows, place % s.columns);      \
        action;                                                                              \
    }

// `winners` gets the place of each maximum within its plane, or -1 for an empty bin.
kernel void max_of_bins(int span, BinSizes s, global float *y, global int *winners,
                        global const float *x, global const float *bins) {
    EACH_OUTPUT({
        const int plane = bin.image * s.channels + place / (s.rows * s.columns);
        global const float *values = x + plane * s.height * s.width;
        float best = -FLT_MAX;
        int winner = -1;
        EACH_CELL(bin) {
            winner = values[cell] > best ? cell : winner;
            best = values[cell] > best ? values[cell] : best;
        }
        y[out] = bin.top < bin.bottom && bin.left < bin.right ? best : 0.0f;
        if (winners) winners[out] = winner;
    })
}

// Each output has a channel of its own, whose number is its place within the region.
kernel void mean_of_bins(int span, BinSizes s, global float *y, global const float *x,
                         global const float *bins) {
    EACH_OUTPUT({
        global const float *values = x + (bin.image * s.channels + place) * s.height * s.width;
        float sum = 0;
        EACH_CELL(bin) sum += values[cell];
        y[out] = sum / bin_area(bin);
    })
}

#if LANES > 1

kernel void add_to_winners(BinSizes s, global float *dx, global const float *dy,
                           global const int *winners, global const float *bins) {
    const int plane = get_global_id(0), each = s.rows * s.columns;
    if (plane >= s.images * s.channels) return;
    dx += plane * s.height * s.width;
    for (int region = 0; region < s.regions; ++region) {
        if (bin_at(s, bins, region, 0, 0).image != plane / s.channels) continue;
        const int first = (region * s.channels + plane % s.channels) * each;
        for (int out = first; out < first + each; ++out)
            if (winners[out] >= 0) dx[winners[out]] += dy[out];
    }
}

kernel void add_to_bins(BinSizes s, global float *dx, global const float *dy,
                        global const float *bins) {
    const int plane = get_global_id(0), place = plane % s.channels;
    if (plane >= s.images * s.channels) return;
    dx += plane * s.height * s.width;
    for (int region = 0; region < s.regions; ++region) {
        const Bin bin = bin_at(s, bins, region, place / s.columns % s.rows, place % s.columns);
        if (bin.image != plane / s.channels) continue;
        const float per_cell = dy[region * s.channels + place] / bin_area(bin);
        EACH_CELL(bin) dx[cell] += per_cell;
    }
}

#else

#define FIND_CELL                                                                       \
    const int at = get_global_id(0), pixels = s.height * s.width, cell = at % pixels;   \
    const int image = at / pixels / s.channels, channel = at / pixels % s.channels;     \
    const int v = cell / s.width, u = cell % s.width;                                   \
    if (image >= s.images) return

kernel void add_to_winners(BinSizes s, global float *dx, global const float *dy,
                           global const int *winners, global const float *bins) {
    FIND_CELL;
    float sum = 0;
    for (int region = 0; region < s.regions; ++region)
        for (int row = 0; row < s.rows; ++row) {
            const Bin bin = bin_at(s, bins, region, row, 0);
            if (bin.image != image) break;
            const int first = ((region * s.channels + channel) * s.rows + row) * s.columns;
            for (int out = first; bin.top <= v && v < bin.bottom && out < first + s.columns; ++out)
                if (winners[out] == cell) sum += dy[out];
        }
    dx[at] = sum;
}

kernel void add_to_bins(BinSizes s, global float *dx, global const float *dy,
                        global const float *bins) {
    FIND_CELL;
    const int row = channel / s.columns % s.rows, column = channel % s.columns;
    float sum = 0;
    for (int region = 0; region < s.regions; ++region) {
        const Bin bin = bin_at(s, bins, region, row, column);
        if (bin.image == image && bin.top <= v && v < bin.bottom && bin.left <= u && u < bin.right)
            sum += dy[region * s.channels + channel] / bin_area(bin);
    }
    dx[at] = sum;
}

#endif
