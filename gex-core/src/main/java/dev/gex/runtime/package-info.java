/**
 * The parts that every PGAS runtime needs above put, get and Active Messages: heaps in a segment, puts with a signal,
 * and messages of any size.
 */
@NullMarked
package dev.gex.runtime;

import org.jspecify.annotations.NullMarked;
