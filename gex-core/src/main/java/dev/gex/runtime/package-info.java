/**
 * The parts that every PGAS runtime needs above put, get and Active Messages: heaps in a segment, puts with a signal,
 * and messages of any size. Built on the public API of {@code dev.gex} alone.
 */
@NullMarked
package dev.gex.runtime;

import org.jspecify.annotations.NullMarked;
