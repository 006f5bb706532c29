/**
 * Polling and waiting: the dispatch lock, the rules for handlers, sleeping and waking, events, and the client's life
 * cycle. It knows nothing of frames.
 *
 * <p>It may use the internal package {@code memory}.
 */
@NullMarked
package dev.gex.internal.progress;

import org.jspecify.annotations.NullMarked;
