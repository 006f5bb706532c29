/**
 * The transport between ranks that share memory, whether they are threads or processes.
 *
 * <p>It may use the internal package {@code memory}.
 */
@NullMarked
package dev.gex.internal.shm;

import org.jspecify.annotations.NullMarked;
