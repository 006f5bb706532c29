/**
 * The parts that every PGAS runtime needs above put, get and Active Messages: heaps in a segment, puts with a signal,
 * messages of any size, aggregators and remote calls.
 */
@NullMarked
package dev.gex.runtime;

import org.jspecify.annotations.NullMarked;
