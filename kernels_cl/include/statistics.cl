// Where BatchNorm's kernels leave a channel's statistics, as ops/batch_norm.py describes.

// Among a kernel's parameters. The running means and variances may be null.
#define STATISTICS                                                                      \
    global float *means, global float *variances, global float *running_means,          \
        global float *running_variances, global float *running_weight, float decay,     \
        float of_mean, float of_variance
#define PASS_STATISTICS \
    means, variances, running_means, running_variances, running_weight, decay, of_mean, of_variance

INLINE void note_statistics(STATISTICS, int channel, float mean, float variance) {
    means[channel] = mean;
    variances[channel] = variance;
    if (running_means) running_means[channel] = decay * running_means[channel] + of_mean * mean;
    if (running_variances)
        running_variances[channel] = decay * running_variances[channel] + of_variance * variance;
    if (channel == 0) *running_weight = decay * *running_weight + 1;
}
