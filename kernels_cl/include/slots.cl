// Lets one launch work on many parameters, each with buffers of its own. As in ops/update.py.
//
// A *block* is SPAN values of one parameter. A work-group takes a block, and finds the parameter's
// *slot* in a table, and its buffers among the kernel's arguments.
#include "vector.cl"

#define SPAN (LANES == 1 ? 1024 : 8192)

typedef struct {
    int end_block, size, history;  // where its running values start
    float rate_mult, decay_mult;
} SlotRow;

#define EIGHT(action, a) \
    action(a, 0) action(a, 1) action(a, 2) action(a, 3) action(a, 4) action(a, 5) action(a, 6) action(a, 7)
#define EACH_SLOT(action) \
    EIGHT(action, 0) EIGHT(action, 1) EIGHT(action, 2) EIGHT(action, 3) EIGHT(action, 4) EIGHT(action, 5)

#define WEIGHTS_PARAMETER(a, b) , global float *weights##a##b
#define GRADIENTS_PARAMETER(a, b) , global float *gradients##a##b
// A private array of the pointers would go to memory on a GPU.
#define PICK_WEIGHTS(a, b) number == 8 * a + b ? weights##a##b :
#define PICK_GRADIENTS(a, b) number == 8 * a + b ? gradients##a##b :

#define FIND_SLOT                                                                          \
    int number = 0;                                                                        \
    while (slots[number].end_block <= get_group_id(0)) ++number;                           \
    const SlotRow slot = slots[number];                                                       \
    const int start = (get_group_id(0) - (number ? slots[number - 1].end_block : 0)) * SPAN; \
    const int end = start + least(SPAN, slot.size - start)

#define EACH_VECTOR(i) for (int i = start + get_local_id(0) * LANES; i < end; i += get_local_size(0) * LANES)
