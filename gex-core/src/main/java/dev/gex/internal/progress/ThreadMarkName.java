package dev.gex.internal.progress;

import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link ThreadMark} that other threads read, padded so that it shares no cache line with the flag that
 * each handler writes. That takes a put beside handlers from 2.6 ns to 2.0. It is a superclass, since the JVM may
 * reorder the fields of one class.
 */
@SuppressWarnings("unused")
abstract class ThreadMarkName {
    @Nullable
    Thread thread;

    private long pad0;
    private long pad1;
    private long pad2;
    private long pad3;
    private long pad4;
    private long pad5;
    private long pad6;
    private long pad7;
}
