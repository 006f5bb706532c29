package dev.gex.internal.wire;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.spi.FrameSink;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Queue;

/**
 * Copies of the frames from ranks that are leaving, which were taken off the queues while the program did not poll. Its next
 * poll handles them. They are bounded by what those ranks had accepted. Guarded by the dispatch lock.
 */
final class Shelf {
    /** The opcodes whose frames run no code of the user's, and so need not wait. */
    final BitSet oneSided = new BitSet();

    private final Queue<Runnable> frames = new ArrayDeque<>();
    private volatile boolean empty = true;

    /** Returns a sink that takes only one rank's frames, and passes them to {@code dispatcher} now or later. */
    FrameSink sinkFor(int leaver, FrameSink dispatcher) {
        return new FrameSink() {
            @Override
            public boolean isPaused(int source) {
                return source != leaver;
            }

            @Override
            public void onFrame(int source, long frame, int length, Object owner) {
                if (oneSided.get(Byte.toUnsignedInt(Raw.getByte(frame)))) {
                    dispatcher.onFrame(source, frame, length, owner);
                    return;
                }
                Span copy = Spans.allocate(length);
                copy.copyFromAddress(0, frame, length);
                frames.add(() -> {
                    dispatcher.onFrame(source, copy.start(), length, copy);
                    Reference.reachabilityFence(copy);
                });
                empty = false;
            }
        };
    }

    /** Needs no lock. */
    boolean isEmpty() {
        return empty;
    }

    /** Dispatches all frames, and returns how many they were. */
    int dispatch() {
        int count = frames.size();
        for (Runnable frame; (frame = frames.poll()) != null; ) {
            frame.run();
        }
        empty = true;
        return count;
    }
}
