// Lets a kernel report a bad value without stopping. The host raises it at the end of the call.

// Among a kernel's parameters; the host passes one Fault for the two.
#define FAULT global int *fault_record, int fault_site
// Hands them on to a function that also declares FAULT.
#define PASS_FAULT fault_record, fault_site

// The first report claims the record; later ones are dropped.
static inline void report_fault(FAULT, float value, int detail) {
    if (atomic_cmpxchg(fault_record, 0, fault_site) == 0) {
        fault_record[1] = as_int(value);
        fault_record[2] = detail;
    }
}

// Returns `value` as an index below `limit`. Any other value is reported, and 0 stands in for it.
static inline int checked_index(FAULT, float value, int limit) {
    if (value >= 0 && value < limit && value == (int)value) return (int)value;
    report_fault(PASS_FAULT, value, limit);
    return 0;
}
