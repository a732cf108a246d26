// Follows maxima back through one stage of a pooling, whose planes have `pixels` inputs and
// `out_pixels` outputs. `places` go from indices among all its outputs to those among its inputs.
//
// The last stage is followed first: it `starts` each maximum at its own index. The first stage gets
// the `volume` of a channel, and leaves indices within that, as floats. An empty window has -1.
kernel void follow_winners(int count, int span, int pixels, int out_pixels, int starts, int volume,
                           global int *places, global const int *winners) {
    const int first = get_global_id(0) * span;
    for (int at = first; at < count && at - first < span; ++at) {
        const int out = starts ? at : places[at], winner = out < 0 ? -1 : winners[out];
        const int in = winner < 0 ? -1 : out / out_pixels * pixels + winner;
        places[at] = volume ? as_int((float)(in < 0 ? -1 : in % volume)) : in;
    }
}
