// Combines TERM over some axes of strided operands: a sum, or a maximum if MAXIMUM is set.
//
// Each output is cut into `parts` when there are too few outputs to fill the device; the host then
// combines the parts in a second launch. The order is fixed, so results repeat from run to run.
#include "strided.cl"

#if MAXIMUM
#define NEUTRAL -INFINITY
#define COMBINE(a, b) vmax(a, b)
#define COMBINE_LANES lane_max
#else
#define NEUTRAL 0.0f
#define COMBINE(a, b) ((a) + (b))
#define COMBINE_LANES lane_sum
#endif

// Names end in an underscore to leave the plain ones to the term.
#define TWO_STRIDES(x) READ_PARAMETER(x), int8 x##_term_strides
#define PARAMETERS                                                                        \
    int outputs_, int8 output_shape_, int terms_, int8 term_shape_, int parts_, float scale_, \
        int accumulate_ WRITE_PARAMETER(out_) OPERANDS(TWO_STRIDES, NOTHING, NUMBER_PARAMETER)
#define PASS_TWO_STRIDES(x) PASS_VIEW(x), x##_term_strides
#define PASS_PARAMETERS                                                        \
    outputs_, output_shape_, terms_, term_shape_, parts_, scale_, accumulate_  \
        PASS_VIEW(out_) OPERANDS(PASS_TWO_STRIDES, NOTHING, PASS_NUMBER)
#define FIND_OUTPUT(x) \
    global const float *x##_first = x##_base + x##_base_offset + place(output_, x##_strides);
#define FIND_TERM(x) global const float *x##_row = x##_first + place(term_, x##_term_strides);
#define OUTPUT_PLACE (out__base + out__base_offset + place(output_, out__strides))

#if LANES > 1

#define BLOCK 1024  // terms that are summed apart before they join the total, to limit rounding

#define IS_DENSE_OR_FIXED(x) &&IS_SIMPLE(x##_term_strides.s0)
#define LOAD_START(x) const vec x##_start = *x##_row;
#define LOAD_SIMPLE(x) const vec x = load_simple(x##_row, i_, x##_term_strides.s0, x##_start);
#define LOAD_ALONG(x)                                                                      \
    const vec x = gather(x##_row + i_ * x##_term_strides.s0, x##_term_strides.s0, length_ - i_);

// For terms that lie next to each other. Lanes run along them; a work-item takes `span_` parts.
kernel void reduce_along(int span_, PARAMETERS) {
    OPERANDS(NOTHING, NOTHING, NUMBER_VALUE)
    const int first_ = get_global_id(0) * span_, part_size_ = ceil_div(terms_, parts_);
    for (int job_ = first_; job_ < least(first_ + span_, outputs_ * parts_); ++job_) {
        const int part_ = job_ / outputs_;
        const int8 output_ = unravel(job_ % outputs_, output_shape_);
        OPERANDS(FIND_OUTPUT, NOTHING, NOTHING)
        vec total_ = NEUTRAL;
        const int end_ = least(terms_, (part_ + 1) * part_size_);
        for (int at_ = part_ * part_size_; at_ < end_;) {
            const int8 term_ = unravel(at_, term_shape_);
            const int length_ = least(least(end_ - at_, term_shape_.s0 - term_.s0), BLOCK);
            OPERANDS(FIND_TERM, NOTHING, NOTHING)
            vec block_ = NEUTRAL;
            int i_ = 0;
            if (1 OPERANDS(IS_DENSE_OR_FIXED, NOTHING, NOTHING)) {
                OPERANDS(LOAD_START, NOTHING, NOTHING)
                for (; i_ + LANES <= length_; i_ += LANES) {
                    OPERANDS(LOAD_SIMPLE, NOTHING, NOTHING)
                    block_ = COMBINE(block_, (vec)(TERM));
                }
            }
            for (; i_ < length_; i_ += LANES) {
                OPERANDS(LOAD_ALONG, NOTHING, NOTHING)
                block_ = COMBINE(block_, first_lanes((vec)(TERM), length_ - i_, NEUTRAL));
            }
            total_ = COMBINE(total_, block_);
            at_ += length_;
        }
        global float *out_ = OUTPUT_PLACE + part_ * outputs_;
        *out_ = scale_ * COMBINE_LANES(total_) + (accumulate_ ? *out_ : 0.0f);
    }
}

#else

#include "group.cl"
#define LOAD_TERM(x) const vec x = *x##_row;

// For terms that lie next to each other. A work-group takes one part, and its items take turns.
kernel void reduce_along(int span_, PARAMETERS) {
    local float shared_[LARGEST_GROUP];
    OPERANDS(NOTHING, NOTHING, NUMBER_VALUE)
    const int part_ = get_group_id(0) / outputs_, part_size_ = ceil_div(terms_, parts_);
    const int8 output_ = unravel(get_group_id(0) % outputs_, output_shape_);
    OPERANDS(FIND_OUTPUT, NOTHING, NOTHING)
    float total_ = NEUTRAL;
    const int end_ = least(terms_, (part_ + 1) * part_size_);
    for (int at_ = part_ * part_size_ + get_local_id(0); at_ < end_; at_ += get_local_size(0)) {
        const int8 term_ = unravel(at_, term_shape_);
        OPERANDS(FIND_TERM, NOTHING, NOTHING)
        OPERANDS(LOAD_TERM, NOTHING, NOTHING)
        total_ = COMBINE(total_, (vec)(TERM));
    }
    total_ = combine_group(shared_, total_);
    if (get_local_id(0) == 0) {
        global float *out_ = OUTPUT_PLACE + part_ * outputs_;
        *out_ = scale_ * total_ + (accumulate_ ? *out_ : 0.0f);
    }
}

#endif

#define LOAD_ACROSS(x) \
    const vec x = gather(x##_row + i_ * x##_term_strides.s0, x##_strides.s0, lanes_);

// For outputs that lie next to each other. Each lane, or on a GPU each work-item, has its own.
kernel void reduce_across(int span_, PARAMETERS) {
    OPERANDS(NOTHING, NOTHING, NUMBER_VALUE)
    const int per_row_ = ceil_div(output_shape_.s0, LANES);
    const int vectors_ = outputs_ / output_shape_.s0 * per_row_;
    const int first_ = get_global_id(0) * span_, part_size_ = ceil_div(terms_, parts_);
    for (int job_ = first_; job_ < least(first_ + span_, vectors_ * parts_); ++job_) {
        const int part_ = job_ / vectors_, row_ = job_ % vectors_ / per_row_;
        const int column_ = job_ % per_row_ * LANES, lanes_ = output_shape_.s0 - column_;
        const int8 output_ = unravel(row_ * output_shape_.s0 + column_, output_shape_);
        OPERANDS(FIND_OUTPUT, NOTHING, NOTHING)
        vec total_ = NEUTRAL;
        const int end_ = least(terms_, (part_ + 1) * part_size_);
        for (int at_ = part_ * part_size_; at_ < end_;) {
            const int8 term_ = unravel(at_, term_shape_);
            const int length_ = least(end_ - at_, term_shape_.s0 - term_.s0);
            OPERANDS(FIND_TERM, NOTHING, NOTHING)
            for (int i_ = 0; i_ < length_; ++i_) {
                OPERANDS(LOAD_ACROSS, NOTHING, NOTHING)
                total_ = COMBINE(total_, (vec)(TERM));
            }
            at_ += length_;
        }
        global float *out_ = OUTPUT_PLACE + part_ * outputs_;
        total_ *= scale_;
        if (accumulate_) total_ += gather(out_, out__strides.s0, lanes_);
        scatter(out_, out__strides.s0, lanes_, total_);
    }
}
