/**
 * The conduit for ranks that share memory, be they threads or processes. Uses only the SPI and raw memory.
 */
@NullMarked
package dev.gex.internal.shm;

import org.jspecify.annotations.NullMarked;
