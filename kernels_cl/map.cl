// Runs STATEMENT on every element of some strided operands. Each operand is a `vec` in it.
//
// A work-item takes `span` consecutive elements, a row of the innermost axis at a time. On a GPU
// the span is 1, so neighbouring work-items touch neighbouring values.
#include "strided.cl"

#define LEAST_STREAMED 4000000  // elements. So many would leave the cache before they are read.

#define FIND_READ(x) \
    global const float *x##_row = x##_base + x##_base_offset + place(index_, x##_strides);
#define FIND_WRITE(x) \
    global float *x##_row = x##_base + x##_base_offset + place(index_, x##_strides);
#define IS_DENSE(x) &&x##_strides.s0 == 1
#define IS_DENSE_OR_FIXED(x) &&IS_SIMPLE(x##_strides.s0)
#define LOAD_FIRST(x) const vec x##_first = *x##_row;
#define LOAD_SIMPLE(x) const vec x = load_simple(x##_row, i_, x##_strides.s0, x##_first);
#define LOAD_DENSE(x) vec x = load(x##_row + i_);
#define STORE_DENSE(x) FETCH(x##_row + i_ + 1024), store(x##_row + i_, x);
#define IS_ALIGNED(x) &&(size_t)x##_row % sizeof(vec) == 0
#define STREAM(x) stream_out(x##_row + i_, x);
#define LOAD(x) vec x = gather(x##_row + i_ * x##_strides.s0, x##_strides.s0, length_ - i_);
#define STORE(x) scatter(x##_row + i_ * x##_strides.s0, x##_strides.s0, length_ - i_, x);

// Names end in an underscore to leave the plain ones to the statement.
#define PARAMETERS int8 shape_ OPERANDS(READ_PARAMETER, WRITE_PARAMETER, NUMBER_PARAMETER)
#define PASS_PARAMETERS shape_ OPERANDS(PASS_VIEW, PASS_VIEW, PASS_NUMBER)

kernel void map(int count_, int span_, PARAMETERS) {
    OPERANDS(NOTHING, NOTHING, NUMBER_VALUE)
    int at_ = get_global_id(0) * span_;
    const int end_ = at_ + least(span_, count_ - at_);
    while (at_ < end_) {
        const int8 index_ = unravel(at_, shape_);
        const int length_ = least(end_ - at_, shape_.s0 - index_.s0);
        OPERANDS(FIND_READ, FIND_WRITE, NOTHING)
        int i_ = 0;
        if (LANES > 1 OPERANDS(IS_DENSE_OR_FIXED, IS_DENSE, NOTHING)) {
            OPERANDS(LOAD_FIRST, NOTHING, NOTHING)
            const bool streams_ = count_ >= LEAST_STREAMED OPERANDS(NOTHING, IS_ALIGNED, NOTHING);
            for (; i_ + LANES <= length_; i_ += LANES) {
                OPERANDS(LOAD_SIMPLE, LOAD_DENSE, NOTHING)
                STATEMENT;
                if (streams_) {
                    OPERANDS(NOTHING, STREAM, NOTHING)
                } else {
                    OPERANDS(NOTHING, STORE_DENSE, NOTHING)
                }
            }
        }
        for (; i_ < length_; i_ += LANES) {
            OPERANDS(LOAD, LOAD, NOTHING)
            STATEMENT;
            OPERANDS(NOTHING, STORE, NOTHING)
        }
        at_ += length_;
    }
}
