package dev.gex.internal.vis;

import dev.gex.internal.rma.Call;
import dev.gex.internal.segment.SegmentView;

/**
 * A checked call that has bytes to move, to or from the segment of an endpoint.
 *
 * @param freeNow whether the source must be free when the call returns
 */
record Order(Call call, Shape shape, SegmentView view, int endpoint, boolean freeNow) {}
