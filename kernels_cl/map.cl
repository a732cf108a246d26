// Runs STATEMENT on every element of some strided operands. Each operand is a `vec` in it.
//
// A work-item takes `span` consecutive elements, a row of the innermost axis at a time. On a GPU
// the span is 1, so neighbouring work-items touch neighbouring values.
#include "strided.cl"

#define FIND_READ(x) \
    global const float *x##_row = x##_base + x##_base_offset + place(index_, x##_strides);
#define FIND_WRITE(x) \
    global float *x##_row = x##_base + x##_base_offset + place(index_, x##_strides);
#define IS_DENSE(x) &&x##_strides.s0 == 1
#define LOAD_DENSE(x) vec x = load(x##_row + i_);
#define STORE_DENSE(x) store(x##_row + i_, x);
#define LOAD(x) vec x = gather(x##_row + i_ * x##_strides.s0, x##_strides.s0, length_ - i_);
#define STORE(x) scatter(x##_row + i_ * x##_strides.s0, x##_strides.s0, length_ - i_, x);

// Names end in an underscore to leave the plain ones to the statement.
kernel void map(int count_, int span_, int8 shape_
                OPERANDS(READ_PARAMETER, WRITE_PARAMETER, NUMBER_PARAMETER)) {
    OPERANDS(NOTHING, NOTHING, NUMBER_VALUE)
    int at_ = get_global_id(0) * span_;
    const int end_ = at_ + least(span_, count_ - at_);
    while (at_ < end_) {
        const int8 index_ = unravel(at_, shape_);
        const int length_ = least(end_ - at_, shape_.s0 - index_.s0);
        OPERANDS(FIND_READ, FIND_WRITE, NOTHING)
        int i_ = 0;
        if (LANES > 1 OPERANDS(IS_DENSE, IS_DENSE, NOTHING)) {
            for (; i_ + LANES <= length_; i_ += LANES) {
                OPERANDS(LOAD_DENSE, LOAD_DENSE, NOTHING)
                STATEMENT;
                OPERANDS(NOTHING, STORE_DENSE, NOTHING)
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
