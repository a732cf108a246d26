// Bilinear samples of the features at a grid of points for each region. A row of `points` describes
// one region: its image, then the y of each of its `rows`, then the x of each of its `columns`.
//
// Regions overlap, so in the gradient a work-item owns cells that no other adds to: a whole plane on
// a CPU, where it visits the points, and one cell on a GPU, where it looks for those that read it.

typedef struct {
    int images, channels, height, width;  // of the features
    int regions, rows, columns;
} GridSizes;

// Along one axis, a point lies `along` of the way from cell `low` to cell `high`.
typedef struct {
    int is_inside, low, high;
    float along;
} Point;

// A point within half a cell of the map is moved onto it. Any other, NaN too, gives 0.
static inline Point point_at(float position, int size) {
    Point point;
    point.is_inside = size > 0 && position >= -0.5f && position <= size - 0.5f;
    position = point.is_inside && position > 0 ? position : 0;
    point.low = (int)position < size - 1 ? (int)position : size - 1;
    point.high = point.low + (point.low < size - 1);
    point.along = point.low < size - 1 ? position - point.low : 0;
    return point;
}

static inline global const float *grid_of(GridSizes s, global const float *points, int region) {
    return points + region * (1 + s.rows + s.columns);
}

#define IMAGE(grid) ((int)grid[0])
#define ROW(grid, row) point_at(grid[1 + row], s.height)
#define COLUMN(grid, column) point_at(grid[1 + s.rows + column], s.width)

// A work-item makes `span` outputs.
kernel void sample_grid(int span, GridSizes s, global float *y, global const float *x,
                        global const float *points) {
    const int first = get_global_id(0) * span, count = s.regions * s.channels * s.rows * s.columns;
    for (int out = first; out < first + span && out < count;) {
        const int line = out / s.columns, plane = line / s.rows;
        global const float *grid = grid_of(s, points, plane / s.channels);
        const Point v = ROW(grid, line % s.rows);
        const int start = (IMAGE(grid) * s.channels + plane % s.channels) * s.height;
        const int above = (start + v.low) * s.width, below = (start + v.high) * s.width;
        for (int column = out % s.columns; column < s.columns && out < first + span; ++column) {
            const Point u = COLUMN(grid, column);
            y[out++] = !(v.is_inside && u.is_inside) ? 0 :
                (1 - v.along) * ((1 - u.along) * x[above + u.low] + u.along * x[above + u.high]) +
                v.along * ((1 - u.along) * x[below + u.low] + u.along * x[below + u.high]);
        }
    }
}

#if LANES > 1

kernel void add_to_neighbours(GridSizes s, global float *dx, global const float *dy,
                              global const float *points) {
    const int plane = get_global_id(0);
    if (plane >= s.images * s.channels) return;
    for (int region = 0; region < s.regions; ++region) {
        global const float *grid = grid_of(s, points, region);
        for (int row = 0; row < s.rows && IMAGE(grid) == plane / s.channels; ++row) {
            const Point v = ROW(grid, row);
            const int above = (plane * s.height + v.low) * s.width;
            const int below = (plane * s.height + v.high) * s.width;
            const int first = ((region * s.channels + plane % s.channels) * s.rows + row) * s.columns;
            for (int column = 0; column < s.columns && v.is_inside; ++column) {
                const Point u = COLUMN(grid, column);
                if (!u.is_inside) continue;
                const float left = (1 - u.along) * dy[first + column], right = u.along * dy[first + column];
                dx[above + u.low] += (1 - v.along) * left;
                dx[above + u.high] += (1 - v.along) * right;
                dx[below + u.low] += v.along * left;
                dx[below + u.high] += v.along * right;
            }
        }
    }
}

#else

static inline float weight_of(Point point, int cell) {
    return !point.is_inside ? 0 : cell == point.low ? 1 - point.along : cell == point.high ? point.along : 0;
}

kernel void add_to_neighbours(GridSizes s, global float *dx, global const float *dy,
                              global const float *points) {
    const int at = get_global_id(0), plane = at / (s.height * s.width);
    if (plane >= s.images * s.channels) return;
    float sum = 0;
    for (int region = 0; region < s.regions; ++region) {
        global const float *grid = grid_of(s, points, region);
        for (int row = 0; row < s.rows && IMAGE(grid) == plane / s.channels; ++row) {
            const float down = weight_of(ROW(grid, row), at / s.width % s.height);
            const int first = ((region * s.channels + plane % s.channels) * s.rows + row) * s.columns;
            for (int column = 0; column < s.columns && down != 0; ++column) {
                const float across = weight_of(COLUMN(grid, column), at % s.width);
                if (across != 0) sum += down * across * dy[first + column];
            }
        }
    }
    dx[at] = sum;
}

#endif
