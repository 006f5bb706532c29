package dev.gex.internal.vis;

import dev.gex.internal.rma.RmaVariant;
import dev.gex.internal.segment.SegmentView;

/**
 * A checked call that has bytes to move, to or from the segment of an endpoint.
 *
 * @param freeNow whether the source must be reusable when the call returns
 */
record VisRequest(RmaVariant call, VisShape shape, SegmentView view, int endpoint, boolean freeNow) {}
