/**
 * What lies behind an {@code Aggregator}. A thread writes items to its own {@link dev.gex.internal.aggregate.ItemBuffer}
 * for each target. {@link dev.gex.internal.aggregate.Aggregation} decides when those leave, and
 * {@link dev.gex.internal.aggregate.BatchChannel} carries them in order.
 * {@link dev.gex.internal.aggregate.Backlog} holds back whatever pushes too much.
 *
 * <p>It may use the internal packages {@code client}, {@code group}, {@code memory}, {@code progress}, {@code rpc} and {@code wire}.
 */
@NullMarked
package dev.gex.internal.aggregate;

import org.jspecify.annotations.NullMarked;
