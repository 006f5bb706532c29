/**
 * Adapts conduit plug-ins, which see only byte buffers, to the interface of Gex's own conduits.
 *
 * <p>It may use the internal package {@code memory}.
 */
@NullMarked
package dev.gex.internal.plugin;

import org.jspecify.annotations.NullMarked;
